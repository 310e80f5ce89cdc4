/* Prints text from a trace so that a terminal does not act on it. */
#ifndef PP_BASE_TEXT_SAFE_TEXT_H
#define PP_BASE_TEXT_SAFE_TEXT_H

#include "base/text/escape.h"

/* pp_safe_text() into a buffer that lasts until the end of the block, as an argument of printf. */
#define PP_SAFE(text) pp_safe_text((char[512]){0}, 512, (text))

/* Prints all `length` bytes. */
void pp_safe_print(FILE *out, const char *text, size_t length);

#endif
