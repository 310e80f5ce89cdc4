/* Looks keys up in the information of a rank or a stream. */
#ifndef PP_TOOLS_DBPREADER_INFORMATION_H
#define PP_TOOLS_DBPREADER_INFORMATION_H

#include <parsec_prof/reader.h>
#include <string.h>

/* The newest value of `key` in a dbp_node_t or a dbp_stream_t, or NULL. */
#define PP_INFORMATION(owner, key)                                                                 \
    pp_newest_value((owner)->information, (owner)->nb_information, (key))

static inline const char *pp_newest_value(const dbp_information_t *pairs, size_t count,
                                          const char *key)
{
    while (count--)
        if (strcmp(pairs[count].key, key) == 0)
            return pairs[count].value;
    return NULL;
}

/* The keys under which the recorder notes its filter, by number; NULL after the last. */
static inline const char *pp_filter_key(size_t index)
{
    static const char *const keys[] = {"profile_include", "profile_exclude", "profile_filter_file"};
    return index < sizeof keys / sizeof *keys ? keys[index] : NULL;
}

#endif
