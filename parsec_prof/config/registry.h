/* What `parsec-prof run` and the processes below it tell each other. The command sets the variables
 * below, and the processes append entries to its registry, a file of zero-terminated texts.
 * A program may have an earlier release linked into it, so the variables keep their names. */
#ifndef PP_CONFIG_REGISTRY_H
#define PP_CONFIG_REGISTRY_H

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PP_RUN_REGISTRY "PARSEC_PROF_RUN_ROSTER"   /* the registry's path */
#define PP_RUN_TREE "PARSEC_PROF_RUN_FAMILY"       /* names the process tree: unique to a command */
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
 * for it, which asks for the summary. That has been printed when the registry's folder is gone,
 * both under its own name and with this ending. */
#define PP_RUN_LISTENER "PARSEC_PROF_RUN_LISTENER"
#define PP_RUN_SUMMARISING ".summarising"

/* The text of the first two is the trace's FOLDER/NAME, as an absolute path. */
typedef enum {
    PP_REGISTRY_TRACE = 'T',
    PP_REGISTRY_CHILD_TRACE = 'C',
    PP_REGISTRY_UNTRACED_CHILD = 'U', /* the program's name */
    PP_REGISTRY_EARLY_FORK = 'F',     /* the program has forked before it had a trace */
    PP_REGISTRY_RUNTIME = 'R' /* the indices of a backend and of its runtime that is linked */
} pp_registry_kind_t;

typedef struct {
    pp_registry_kind_t kind;
    int pid, rank;
    uint64_t nonce; /* of the trace; for an untraced child, its ancestor's process id */
    const char *text;
} pp_registry_entry_t;

/* One write, so that the entries of several processes do not mix. */
static inline bool pp_registry_add(const char *path, pp_registry_kind_t kind, int rank,
                                   uint64_t nonce, const char *text)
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
static inline bool pp_registry_next(const char **at, const char *end, pp_registry_entry_t *entry)
{
    const char *last = *at < end ? memchr(*at, '\0', end - *at) : NULL;
    if (!last || last == *at)
        return false;
    char *rest;
    entry->kind = (pp_registry_kind_t)(unsigned char)**at;
    entry->pid = (int)strtol(*at + 1, &rest, 10);
    entry->rank = (int)strtol(rest, &rest, 10);
    entry->nonce = strtoull(rest, &rest, 10);
    entry->text = rest + (*rest == ' ');
    *at = last + 1;
    return true;
}

#endif
