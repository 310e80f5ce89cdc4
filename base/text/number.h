/* Numbers as text for programs: no digit is lost. */
#ifndef PP_BASE_TEXT_NUMBER_H
#define PP_BASE_TEXT_NUMBER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { PP_DIGITS_SIZE = 41 };

/* Writes an integer in decimal at the end of `room`, and returns where it begins. */
static inline const char *pp_digits(char room[static PP_DIGITS_SIZE], unsigned __int128 bits,
                                    bool is_signed)
{
    char *at = room + PP_DIGITS_SIZE;
    bool is_negative = is_signed && (__int128)bits < 0;
    bits = is_negative ? -bits : bits;
    *--at = '\0';
    for (; bits > UINT64_MAX; bits /= 10)
        *--at = (char)('0' + bits % 10);
    uint64_t rest = (uint64_t)bits;
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    if (is_negative)
        *--at = '-';
    return at;
}

/* Writes the fewest digits, of two tries, that give the value back as a float if `is_single`, or
 * else as a double. Returns `room`. */
static inline const char *pp_real_digits(char room[static PP_DIGITS_SIZE], double value,
                                         bool is_single)
{
    snprintf(room, PP_DIGITS_SIZE, "%.*g", is_single ? 6 : 15, value);
    if ((is_single ? strtof(room, NULL) : strtod(room, NULL)) != value)
        snprintf(room, PP_DIGITS_SIZE, "%.*g", is_single ? 9 : 17, value);
    return room;
}

#endif
