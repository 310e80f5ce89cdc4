/* An OTF2 archive is three entries: NAME.otf2, NAME.def and the folder NAME. It is written into a
 * temporary folder beside them, and moved into place when it is whole. */
#ifndef PARSEC_PROF_EXPORT_OTF2_FILES_H
#define PARSEC_PROF_EXPORT_OTF2_FILES_H

#include "tools/parsec-prof/export/export.h"

#include <limits.h>
#include <signal.h>

typedef struct {
    char stem[PATH_MAX];   /* the output's path without ".otf2" */
    char folder[PATH_MAX]; /* the temporary one */
    sigset_t held;         /* signals that wait until it has been removed */
    mode_t mask;           /* the process's umask, to be put back */
} otf2_files_t;

/* Opens NAME.otf2 as the export's output. What is in the way must be an earlier archive. */
bool otf2_files_open(export_t *export, const char *path);

/* Makes the temporary folder, which is removed if the program exits. */
void otf2_files_begin(export_t *export, otf2_files_t *files);

/* If a signal asks the program to stop, removes the temporary folder and lets the signal act. */
void otf2_files_poll(const otf2_files_t *files);

/* Moves the archive into place, with NAME.otf2 as the output's temporary file. Then removes the
 * temporary folder. */
void otf2_files_end(export_t *export, otf2_files_t *files);

#endif
