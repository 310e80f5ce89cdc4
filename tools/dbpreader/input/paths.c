/* Sorts the given paths into traces, graphs and files to pass over, by their names. */
#include "base/files/file.h"
#include "tools/dbpreader/input/inputs.h"
#include "tools/dbpreader/messages.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool matches(const char *path, const char *pattern)
{
    return fnmatch(pattern, path, 0) == 0;
}

static bool is_live(const char *path)
{
    return pp_ends_with(path, ".live") || pp_ends_with(path, ".live.gz");
}

static bool is_old(const char *path)
{
    return matches(basename(path), "*.prof.old-[0-9]*");
}

static bool is_graph(const char *path)
{
    return pp_ends_with(path, ".dot") || pp_ends_with(path, ".dot.gz");
}

bool dbp_path_is_trace(const char *path)
{
    return matches(path, "*.prof") || matches(path, "*.prof.gz") ||
           matches(path, "*.prof-??????") || matches(path, "*.prof-??????.gz") ||
           (is_old(path) && !is_live(path));
}

int32_t dbp_path_rank(const char *path, const char *extension, size_t *stem)
{
    const char *name = basename(path), *end = NULL;
    *stem = (size_t)(name - path);
    for (const char *at = name; (at = strstr(at, extension)); at++)
        end = at;
    if (!end)
        return -1;
    const char *digits = end;
    while (digits > name && digits[-1] >= '0' && digits[-1] <= '9')
        digits--;
    if (digits == end || end - digits > 9 || digits == name || digits[-1] != '-')
        return -1;
    *stem = (size_t)(digits - 1 - path);
    return (int32_t)strtol(digits, NULL, 10);
}

static int add_path(dbp_inputs_t *inputs, path_list_t *list, const char *path)
{
    const char *kept = pp_names_keep(&inputs->texts, path);
    if (!kept || !pp_array_add(list, kept))
        return dbp_fail_resource(&inputs->options, -ENOMEM);
    return 0;
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool is_current_trace(const char *path)
{
    return dbp_path_is_trace(path) && !is_old(path);
}

static int add_folder(dbp_inputs_t *inputs, path_list_t *list, const char *folder,
                      bool (*wanted)(const char *path), const char *what)
{
    struct dirent **names;
    int count = scandir(folder, &names, NULL, versionsort), status = count < 0 ? -errno : 0;
    if (status < 0)
        return dbp_fail(&inputs->options, status, "%s: %s", folder, strerror(-status));
    size_t before = list->count;
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX + NAME_MAX + 2];
        snprintf(path, sizeof path, "%s%s%s", folder, pp_ends_with(folder, "/") ? "" : "/",
                 names[i]->d_name);
        if (status == 0 && names[i]->d_name[0] != '.' && wanted(path) && !is_folder(path))
            status = add_path(inputs, list, path);
        free(names[i]);
    }
    free(names);
    if (status == 0 && list->count == before)
        return dbp_fail(&inputs->options, -ENOENT, "%s: the folder has no %s files", folder, what);
    return status;
}

static int add_graph_pattern(dbp_inputs_t *inputs, const char *pattern)
{
    if (is_folder(pattern))
        return add_folder(inputs, &inputs->graphs, pattern, is_graph, ".dot");
    if (access(pattern, F_OK) == 0)
        return add_path(inputs, &inputs->graphs, pattern);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0)
        return dbp_fail(&inputs->options, -ENOENT, "%s: there is no such DOT file", pattern);
    int status = 0;
    for (size_t i = 0; i < found.gl_pathc && status == 0; i++)
        status = add_path(inputs, &inputs->graphs, found.gl_pathv[i]);
    globfree(&found);
    return status;
}

/* Commas separate patterns, unless the whole text names a file. */
static int add_graphs(dbp_inputs_t *inputs, const char *patterns)
{
    if (access(patterns, F_OK) == 0)
        return add_graph_pattern(inputs, patterns);
    int status = 0;
    while (status == 0 && *(patterns += strspn(patterns, ","))) {
        char pattern[PATH_MAX];
        size_t length = strcspn(patterns, ",");
        snprintf(pattern, sizeof pattern, "%.*s", (int)length, patterns);
        status = add_graph_pattern(inputs, pattern);
        patterns += length;
    }
    return status;
}

typedef struct {
    const char *first;
    size_t count;
    const char *why;
} passed_t;

static void note_passed(const dbp_inputs_t *inputs, const passed_t *passed)
{
    if (passed->count == 1)
        dbp_say(&inputs->options, DBP_LEVEL_NOTE, "passing over %s: %s", passed->first,
                passed->why);
    else if (passed->count)
        dbp_say(&inputs->options, DBP_LEVEL_NOTE, "passing over %s and %zu more: %s", passed->first,
                passed->count - 1, passed->why);
}

/* Earlier traces are read only when nothing else is given. */
static int classify(dbp_inputs_t *inputs, path_list_t *traces)
{
    passed_t live = {.why = "a .live file is found through its trace"};
    passed_t old = {.why = "an earlier trace is read only if it is given without the current one"};
    passed_t graph = {.why = "a graph is read only with --dot"};
    bool has_current = false;
    for (size_t i = 0; i < inputs->given.count; i++) {
        const char *path = inputs->given.items[i];
        has_current |= !is_live(path) && !is_old(path) && !is_graph(path);
    }
    int status = 0;
    for (size_t i = 0; i < inputs->given.count && status == 0; i++) {
        const char *path = inputs->given.items[i];
        passed_t *passed = is_live(path)                               ? &live
                           : is_old(path) && has_current               ? &old
                           : is_graph(path) && !inputs->options.nb_dot ? &graph
                                                                       : NULL;
        if (!passed)
            status = add_path(inputs, is_graph(path) ? &inputs->graphs : traces, path);
        else if (!passed->count++)
            passed->first = path;
    }
    note_passed(inputs, &live);
    note_passed(inputs, &old);
    note_passed(inputs, &graph);
    return status;
}

int dbp_paths_expand(dbp_inputs_t *inputs, size_t count, const char *const *paths,
                     path_list_t *traces)
{
    int status = 0;
    for (size_t i = 0; i < inputs->options.nb_dot && status == 0; i++)
        status = add_graphs(inputs, inputs->options.dot[i]);
    for (size_t i = 0; i < count && status == 0; i++)
        status = is_folder(paths[i])
                     ? add_folder(inputs, &inputs->given, paths[i], is_current_trace, ".prof")
                     : add_path(inputs, &inputs->given, paths[i]);
    return status < 0 ? status : classify(inputs, traces);
}
