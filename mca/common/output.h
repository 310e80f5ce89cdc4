/* A text file that a module writes for its rank. It does without stdio, whose buffers a forked
 * child would write a second time. One thread at a time may use it. */
#ifndef PP_COMMON_OUTPUT_H
#define PP_COMMON_OUTPUT_H

#include <parsec_prof/module.h>

typedef struct pp_text_file pp_text_file_t;

/* Creates NAME-RANK.SUFFIX, where a NAME of <app> is the program's. NULL after a warning. */
pp_text_file_t *pp_text_file_open(const parsec_prof_module_api_t *api, const char *name,
                                  const char *suffix);

/* The same, for the NAME in a parameter. If that is empty or <none>, it succeeds with no file. */
int pp_text_file_open_param(const parsec_prof_module_api_t *api, const char *parameter,
                            const char *suffix, pp_text_file_t **file);

/* The first failure gets a warning, and nothing is written after it. */
void pp_text_file_print(pp_text_file_t *file, const char *format, ...) PARSEC_PROF_PRINTF(2, 3);

/* NULL is ignored. */
void pp_text_file_close(pp_text_file_t *file);

#endif
