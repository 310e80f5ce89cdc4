/* The parameter file: lines of `name = value`, in PaRSEC's syntax and as editors save them. */
#ifndef PP_CONFIG_FILE_H
#define PP_CONFIG_FILE_H

#include "parsec_prof/config/buffer.h"

/* Turns a text in UTF-16 into UTF-8, and leaves any other as it is. */
void pp_file_decode(pp_buffer_t *text);

/* Visits the settings in order. A line with no `=` after its first word gives no value. */
void pp_file_parse(pp_slice_t text, pp_pair_fn *visit, void *context);

#endif
