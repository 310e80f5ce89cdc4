/* Parsers for typed values. They ignore the locale, which belongs to the host. */
#include "base/text/parse.h"

#include <string.h>
#include <strings.h>

typedef struct {
    const char *name;
    uint64_t scale;
} unit_t;

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Reads digits at *text, and moves past them. */
static bool read_number(const char **text, uint64_t *value)
{
    const char *at = skip_blanks(*text);
    if (!is_digit(*at))
        return false;
    for (*value = 0; is_digit(*at); at++)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, (uint64_t)(*at - '0'), value))
            return false;
    *text = at;
    return true;
}

static bool read_quantity(const char *text, const unit_t *units, uint64_t *value)
{
    uint64_t whole = 0, fraction = 0, denominator = 1;
    text = skip_blanks(text);
    if (!(text[0] == '.' && is_digit(text[1])) && !read_number(&text, &whole))
        return false;
    if (*text == '.') {
        for (text++; is_digit(*text); text++) {
            if (denominator < UINT64_C(1000000000000000)) {
                fraction = fraction * 10 + (uint64_t)(*text - '0');
                denominator *= 10;
            }
        }
    }
    text = skip_blanks(text);
    for (; units->name; units++) {
        size_t length = strlen(units->name);
        if (strncasecmp(text, units->name, length) != 0 || *skip_blanks(text + length))
            continue;
        unsigned __int128 total = (unsigned __int128)whole * units->scale +
                                  (unsigned __int128)fraction * units->scale / denominator;
        *value = (uint64_t)total;
        return total <= INT64_MAX;
    }
    *value = 0;
    return !*text && !whole && !fraction;
}

bool pp_parse_count(const char *text, uint64_t max, uint64_t *value)
{
    return read_number(&text, value) && !*skip_blanks(text) && *value <= max;
}

bool pp_parse_bytes(const char *text, uint64_t *bytes)
{
    static const unit_t units[] = {
        {"", 1},          {"B", 1},        {"K", 1 << 10},   {"KB", 1 << 10},
        {"KiB", 1 << 10}, {"M", 1 << 20},  {"MB", 1 << 20},  {"MiB", 1 << 20},
        {"G", 1 << 30},   {"GB", 1 << 30}, {"GiB", 1 << 30}, {NULL, 0},
    };
    return read_quantity(text, units, bytes);
}

bool pp_parse_percent(const char *text, uint64_t *millionths)
{
    static const unit_t units[] = {{"%", 10000}, {NULL, 0}};
    return read_quantity(text, units, millionths);
}

bool pp_parse_time(const char *text, int64_t *nanoseconds)
{
    static const unit_t units[] = {
        {"ns", 1},         {"us", 1000},         {"\u00b5s", 1000},    {"ms", 1000000},
        {"s", 1000000000}, {"min", 60000000000}, {"h", 3600000000000}, {NULL, 0},
    };
    text = skip_blanks(text);
    bool negative = *text == '-';
    uint64_t value;
    if (!read_quantity(text + negative, units, &value))
        return false;
    *nanoseconds = negative ? -(int64_t)value : (int64_t)value;
    return true;
}

int pp_list_meets(const char *list, uint64_t low, uint64_t high)
{
    int found = 0;
    for (;; list++) {
        uint64_t first, last;
        if (!read_number(&list, &first))
            return -1;
        last = first;
        list = skip_blanks(list);
        if (*list == '-') {
            list++;
            if (!read_number(&list, &last) || last < first)
                return -1;
            list = skip_blanks(list);
        }
        found |= low <= high && high >= first && low <= last;
        if (*list != ',')
            return *list ? -1 : found;
    }
}

int pp_list_has(const char *list, int64_t number)
{
    return number < 0 ? pp_list_meets(list, 1, 0) : pp_list_meets(list, number, number);
}
