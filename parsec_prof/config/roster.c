/* Reads the entries of a roster. */
#include "parsec_prof/config/roster.h"

#include <string.h>

bool pp_roster_next(const char **at, const char *end, pp_roster_entry_t *entry)
{
    const char *last = *at < end ? memchr(*at, '\0', end - *at) : NULL;
    if (!last || last == *at)
        return false;
    char *rest;
    entry->kind = (pp_roster_kind_t)(unsigned char)**at;
    entry->pid = (int)strtol(*at + 1, &rest, 10);
    entry->rank = (int)strtol(rest, &rest, 10);
    entry->nonce = strtoull(rest, &rest, 10);
    entry->text = rest + (*rest == ' ');
    *at = last + 1;
    return true;
}
