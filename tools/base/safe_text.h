/* Makes text from a trace safe for a terminal. UTF-8 is kept; control characters, marks that change
 * the writing direction, and bytes that are not UTF-8 become escapes such as \n and \x1B. */
#ifndef PP_TOOLS_SAFE_TEXT_H
#define PP_TOOLS_SAFE_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Returns `out`. Text that does not fit in `size` bytes, at least 4, is cut and ends in "...". */
const char *pp_safe_text(char *out, size_t size, const char *text);

/* pp_safe_text() into a buffer that lasts until the end of the block, as an argument of printf. */
#define PP_SAFE(text) pp_safe_text((char[512]){0}, 512, (text))

/* Prints all `length` bytes. */
void pp_safe_print(FILE *out, const char *text, size_t length);

/* Whether a character can be shown as it is. */
bool pp_is_harmless(uint32_t code);

/* The length of the UTF-8 character at `text`, with its code; 0 if the bytes are not one. */
size_t pp_utf8_decode(const char *text, size_t length, uint32_t *code);

#endif
