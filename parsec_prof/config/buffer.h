/* The text of a source. One of ordinary size needs no allocation, so a trace can start without. */
#ifndef PP_CONFIG_BUFFER_H
#define PP_CONFIG_BUFFER_H

#include "parsec_prof/config/pair.h"

/* Starts zeroed. */
typedef struct {
    char *heap; /* NULL while the text fits in `local` */
    size_t length, heap_size;
    int error; /* the errno value of the first failure; nothing is added after it */
    char local[4096];
} pp_buffer_t;

void pp_buffer_add(pp_buffer_t *buffer, const void *bytes, size_t length);

/* Adds the content of a file. Anything but a regular file is not read, as it might never end. */
void pp_buffer_add_file(pp_buffer_t *buffer, const char *path);

/* The same, but a file with a zero byte is no text, and fails with EILSEQ. */
void pp_buffer_add_text_file(pp_buffer_t *buffer, const char *path);

/* Describes the buffer's `error`. */
const char *pp_buffer_failure(const pp_buffer_t *buffer);

/* Empty after a failure: a text cut short could be misread. */
pp_slice_t pp_buffer_text(const pp_buffer_t *buffer);

/* Leaves the buffer empty and usable. */
void pp_buffer_clear(pp_buffer_t *buffer);

#endif
