/* Absolute paths, which stay right when the host changes its folder. */
#ifndef PP_BASE_FILES_PATH_H
#define PP_BASE_FILES_PATH_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* It has room for a suffix, so that a path which is too long is refused and not cut short. */
typedef struct {
    char text[PATH_MAX + 80];
} pp_path_t;

/* Writes `name` as an absolute path, or as it is if the current folder cannot be named. Returns its
 * length, as snprintf() does. */
static inline size_t pp_absolute_path(const char *name, char *path, size_t size)
{
    bool has_folder = name[0] != '/' && getcwd(path, size);
    size_t used = has_folder ? strlen(path) : 0;
    const char *slash = has_folder && path[used - 1] != '/' ? "/" : "";
    return used + (size_t)snprintf(path + used, size - used, "%s%s", slash, name);
}

#endif
