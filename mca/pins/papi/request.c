/* Parses one item of pins_papi_event. */
#include "mca/pins/papi/request.h"

#include "base/text/parse.h"

#include <ctype.h>
#include <limits.h>
#include <parsec_prof/type.h>
#include <stdio.h>
#include <string.h>

static bool parse_place(const char *value, int *place)
{
    uint64_t number;
    if (strcmp(value, "*") == 0)
        *place = PP_EVERYWHERE;
    else if (pp_parse_count(value, INT_MAX, &number))
        *place = (int)number;
    else
        return false;
    return true;
}

static bool parse_rate(const char *value, pp_request_t *request)
{
    int64_t period;
    request->every = 1;
    request->period = 0;
    if (strcmp(value, "*") == 0)
        return true;
    if (value[strspn(value, "0123456789")] == '\0')
        return pp_parse_count(value, UINT32_MAX, &request->every) && request->every > 0;
    if (!pp_parse_time(value, &period) || period <= 0)
        return false;
    request->period = period;
    return true;
}

/* Counters have colons too, and may start with these letters, as CYCLES:u does. */
static bool has_prefix(const char *text)
{
    return text[0] && strchr("SCF", text[0]) && text[1] && strchr("0123456789*-.", text[1]) &&
           strchr(text, ':');
}

const char *pp_request_parse(const char *text, pp_request_t *request)
{
    *request = (pp_request_t){.socket = PP_EVERYWHERE, .core = PP_EVERYWHERE, .every = 1};
    for (; has_prefix(text); text = strchr(text, ':') + 1) {
        char value[32];
        size_t length = strcspn(text + 1, ":");
        if (length >= sizeof value)
            return "a prefix is too long";
        snprintf(value, sizeof value, "%.*s", (int)length, text + 1);
        if (text[0] == 'S' && !parse_place(value, &request->socket))
            return "S takes the number of a socket, or *";
        if (text[0] == 'C' && !parse_place(value, &request->core))
            return "C takes the number of a core, or *";
        if (text[0] == 'F' && !parse_rate(value, request))
            return "F takes a number of tasks from 1 up, or a time in ns, us, ms or s";
    }
    request->counter = text;
    if (!isalnum((unsigned char)*text))
        return "it names no counter";
    if (strlen(text) > PARSEC_PROF_MAX_FIELD_NAME)
        return "the counter's name is too long";
    if (strpbrk(text, "{};"))
        return "a counter's name cannot have braces or semicolons; separate counters by commas";
    return NULL;
}
