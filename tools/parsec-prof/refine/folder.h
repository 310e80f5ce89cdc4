/* The folder of an experiment. Failures have been reported when a function returns false. */
#ifndef PP_REFINE_FOLDER_H
#define PP_REFINE_FOLDER_H

#include <limits.h>
#include <parsec_prof/base.h>
#include <stdbool.h>

#define FOLDER_CSV "iterations.csv" /* which also shows that a folder is an experiment's */
#define FOLDER_FILTER "regions.filter"
#define FOLDER_FLAGS "gcc.flags"

/* Returned by value, so `folder_path(...).text` lasts until the end of the statement. */
typedef struct {
    char text[PATH_MAX + 64];
} path_name_t;

typedef struct {
    const char *name;
    char absolute[PATH_MAX]; /* as the program may change its folder */
    path_name_t earlier;     /* where an earlier experiment went, or empty */
    bool was_there;          /* and empty */
} folder_t;

/* Moves an earlier experiment aside. Any other folder that has files is refused. */
bool folder_make(folder_t *folder, const char *name);

/* Removes the experiment, and puts the earlier one back. */
void folder_undo(const folder_t *folder);

PARSEC_PROF_PRINTF(2, 3) path_name_t folder_path(const folder_t *folder, const char *format, ...);

/* Makes an empty folder in the experiment, in place of any that is there. */
bool folder_renew(const char *path);

bool folder_is_empty(const char *path);

#endif
