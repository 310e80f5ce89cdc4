/* A word that starts with a name and "=", and has no "/", is a point. So "./n=1" is a file. */
#include "tools/parsec-prof/export/formats/extrap_points.h"

#include "base/files/file.h"
#include "tools/cli/console.h"

#include <ctype.h>
#include <math.h>

#define COMMAND "parsec-prof export"

/* 0 unless the text starts with a name and "=". */
static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalpha((unsigned char)text[length]) || text[length] == '_' ||
           (length && isdigit((unsigned char)text[length])))
        length++;
    return text[length] == '=' ? length : 0;
}

static bool is_point(const char *word)
{
    return name_length(word) && !strchr(word, '/') && !pp_ends_with(word, ".prof");
}

/* The first point names the parameters. */
static int read_point(points_t *points, const char *word, point_t *point)
{
    unsigned given = 0;
    for (char *at = (char *)word, *end = at; *end; at = end + 1) {
        size_t length = name_length(at);
        double value = length ? strtod(at + length + 1, &end) : 0;
        if (!length || (*end && *end != ',') || !isfinite(value) || value <= 0)
            return pp_usage_error(COMMAND,
                                  "'%s' is no point: give positive numbers, as in n=100,p=4", word);
        int64_t index = points->groups.count ? pp_names_find(&points->parameters, at, length)
                                             : pp_names_add(&points->parameters, at, length);
        if (index >= MAX_PARAMETERS)
            return pp_usage_error(COMMAND, "Extra-P takes at most %d parameters", MAX_PARAMETERS);
        if (index < 0 || given >> index & 1) {
            given = 0;
            break;
        }
        given |= 1u << index;
        point->values[index] = value;
    }
    if (given + 1 != 1u << points->parameters.list.count)
        return pp_usage_error(COMMAND, "'%s' must give each parameter of the first point once",
                              word);
    return PP_EXIT_DONE;
}

int points_read(points_t *points, int count, char **words)
{
    if (count <= 0)
        return pp_usage_error(COMMAND, "name the runs, as in: n=100 small/ n=200 large/");
    points->counts_ranks = !is_point(words[0]);
    if (points->counts_ranks && !pp_names_keep(&points->parameters, "p"))
        return pp_out_of_memory();
    for (int i = 0; i < count;) {
        point_group_t group = {0};
        if (is_point(words[i]) && points->counts_ranks)
            return pp_usage_error(COMMAND, "%s has no point: put each before its traces", words[0]);
        int status = is_point(words[i]) ? read_point(points, words[i++], &group.point) : 0;
        if (status != PP_EXIT_DONE)
            return status;
        for (group.paths = words + i; i < count && !is_point(words[i]); i++)
            group.count++;
        if (!group.count)
            return pp_usage_error(COMMAND, "no trace follows the point %s", words[i - 1]);
        if (!pp_array_add(&points->groups, group))
            return pp_out_of_memory();
    }
    return PP_EXIT_DONE;
}

void points_free(points_t *points)
{
    pp_names_free(&points->parameters);
    pp_array_free(&points->groups);
}

int point_compare(const point_t *a, const point_t *b)
{
    for (size_t i = 0; i < MAX_PARAMETERS; i++)
        if (a->values[i] != b->values[i])
            return PP_COMPARE(a->values[i], b->values[i]);
    return 0;
}
