/* Manages the experiment's folder. It removes only what this experiment has made. */
#include "tools/parsec-prof/refine/experiment.h"

#include "base/files/file.h"
#include "tools/cli/console.h"

#include <dirent.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool folder_is_empty(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    const struct dirent *entry;
    do
        entry = readdir(folder);
    while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0));
    closedir(folder);
    return !entry;
}

static bool fail(const char *action, const char *path)
{
    pp_complain("cannot %s %s: %s; name another folder with -o", action, path, strerror(errno));
    return false;
}

/* Making the new name first claims it, as rename() replaces only an empty folder. */
static bool move_aside(folder_t *folder)
{
    char *backup = folder->earlier.text;
    snprintf(backup, sizeof folder->earlier.text, "%s/" FOLDER_CSV, folder->name);
    if (access(backup, F_OK) != 0) {
        pp_complain("%s exists, and is no earlier experiment; name another folder with -o",
                    folder->name);
        return false;
    }
    for (unsigned number = 1;; number++) {
        snprintf(backup, sizeof folder->earlier.text, "%s.old-%u", folder->name, number);
        if (mkdir(backup, 0777) == 0)
            break;
        if (errno != EEXIST)
            return fail("make", backup);
    }
    if (rename(folder->name, backup) == 0)
        return true;
    fail("move aside", folder->name);
    rmdir(backup);
    return false;
}

bool folder_make(folder_t *folder, const char *name)
{
    *folder = (folder_t){.name = name, .was_there = folder_is_empty(name)};
    if (!folder->was_there && access(name, F_OK) == 0 && !move_aside(folder))
        return false;
    if (!folder->was_there && mkdir(name, 0777) != 0)
        return fail("make", name);
    return realpath(name, folder->absolute) || fail("find", name);
}

void folder_undo(const folder_t *folder)
{
    if (pp_remove_tree(folder->absolute, folder->was_there) < 0)
        pp_complain("cannot remove %s: %s", folder->name, strerror(errno));
    if (*folder->earlier.text && rename(folder->earlier.text, folder->name) != 0)
        pp_complain("the earlier experiment is now %s", folder->earlier.text);
}

path_name_t folder_path(const folder_t *folder, const char *format, ...)
{
    path_name_t path;
    size_t length = (size_t)snprintf(path.text, sizeof path.text, "%s/", folder->absolute);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text + length, sizeof path.text - length, format, arguments);
    va_end(arguments);
    return path;
}

bool folder_renew(const char *path)
{
    return mkdir(path, 0777) == 0 || (errno == EEXIST && pp_remove_tree(path, true) == 0) ||
           fail("make", path);
}
