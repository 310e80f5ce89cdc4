/* Parsers for the values that users type, shared by the recorder's parameters and the tools. */
#ifndef PP_BASE_TEXT_PARSE_H
#define PP_BASE_TEXT_PARSE_H

#include <stdbool.h>
#include <stdint.h>

/* A decimal number from 0 to `max`. */
bool pp_parse_count(const char *text, uint64_t max, uint64_t *value);

/* A number of bytes, with K, M or G (powers of 1,024; "KiB" and "kb" too) or no unit. */
bool pp_parse_bytes(const char *text, uint64_t *bytes);

/* A number with ns, us, ms, s, min or h, such as "1.5s". Only 0 needs no unit. */
bool pp_parse_time(const char *text, int64_t *nanoseconds);

/* A percentage with its sign, such as "0.5%", in millionths. Only 0 needs no sign. */
bool pp_parse_percent(const char *text, uint64_t *millionths);

/* Whether a list such as "0,4-7" has `number`: 1 or 0, or -1 if the list is malformed. */
int pp_list_has(const char *list, int64_t number);
/* The same for any number from `low` to `high`. */
int pp_list_meets(const char *list, uint64_t low, uint64_t high);

#endif
