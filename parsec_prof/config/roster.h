/* What `parsec-prof run` and the processes below it tell each other. The command sets the variables
 * below, and the processes append entries to its roster, a file of zero-terminated texts. */
#ifndef PP_CONFIG_ROSTER_H
#define PP_CONFIG_ROSTER_H

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PP_RUN_ROSTER "PARSEC_PROF_RUN_ROSTER"     /* the roster's path */
#define PP_RUN_FAMILY "PARSEC_PROF_RUN_FAMILY"     /* a text that no other command sets */
#define PP_RUN_PROGRAM "PARSEC_PROF_RUN_PROGRAM"   /* the first process id that links a runtime */
#define PP_RUN_CHILDREN "PARSEC_PROF_RUN_CHILDREN" /* set if children are traced */
/* Before a backend's name: the library to preload where its runtime is linked. */
#define PP_RUN_ON_DEMAND "PARSEC_PROF_RUN_ON_DEMAND_"
/* Before a parameter's name: its value, which wins over those of the other variables and of
 * the pairs after a `--`. */
#define PP_RUN_MCA "PARSEC_PROF_RUN_MCA_"
/* Before a parameter's name: the value that `mpirun --mca` gave it. */
#define PP_MPIRUN_MCA "OMPI_MCA_"

/* In a job, the command's process id. A process that is about to take the job down queues SIGCHLD
 * for it, which asks for the summary. That has been printed when the roster's folder is gone, both
 * under its own name and with this ending. */
#define PP_RUN_LISTENER "PARSEC_PROF_RUN_LISTENER"
#define PP_RUN_SPEAKING ".speaking"

/* The text of the first two is the trace's FOLDER/NAME, as an absolute path. */
typedef enum {
    PP_ROSTER_TRACE = 'T',
    PP_ROSTER_CHILD_TRACE = 'C',
    PP_ROSTER_UNTRACED_CHILD = 'U', /* the program's name */
    PP_ROSTER_RUNTIME = 'R'         /* the indices of a backend and of its runtime that is linked */
} pp_roster_kind_t;

typedef struct {
    pp_roster_kind_t kind;
    int pid, rank;
    uint64_t nonce; /* of the trace */
    const char *text;
} pp_roster_entry_t;

/* One write, so that the entries of several processes do not mix. */
static inline bool pp_roster_add(const char *path, pp_roster_kind_t kind, int rank, uint64_t nonce,
                                 const char *text)
{
    char entry[PATH_MAX + 64];
    int length = snprintf(entry, sizeof entry, "%c %d %d %" PRIu64 " %.*s", kind, (int)getpid(),
                          rank, nonce, PATH_MAX, text);
    int fd = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK) : -1;
    if (fd < 0)
        return false;
    bool is_added = write(fd, entry, length + 1) == length + 1;
    close(fd);
    return is_added;
}

/* Takes the entry at *at, if a whole one lies before `end`. */
bool pp_roster_next(const char **at, const char *end, pp_roster_entry_t *entry);

#endif
