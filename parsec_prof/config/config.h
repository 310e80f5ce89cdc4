/* What a trace starts with: the recorder's parameters and the process's place in its job. */
#ifndef PP_CONFIG_CONFIG_H
#define PP_CONFIG_CONFIG_H

#include "parsec_prof/config/launcher.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* ---- config.c ---- */

typedef enum { PP_COMPRESSION_AUTO, PP_COMPRESSION_ON, PP_COMPRESSION_OFF } pp_compression_t;
typedef enum { PP_LIVE_AUTO, PP_LIVE_FOLDER, PP_LIVE_NONE } pp_live_place_t;

enum { PP_IO_CORE_AUTO = -1, PP_IO_CORE_ANY = -2, PP_MAX_IO_THREADS = 64 };

#define PP_MAX_SIZE_AUTO 0
#define PP_MAX_SIZE_NONE UINT64_MAX

/* A run's name in a trace is its id or its file's name, and perhaps the trace's serial number. */
enum { PP_RUN_NAME_SIZE = 272 };

typedef struct {
    char filename[PATH_MAX]; /* with <app> replaced; empty if this rank records nothing */
    char label[256];
    char run_id[256];        /* empty if neither the host nor a launcher gives one */
    char traced_ranks[1024]; /* empty if all are */
    int rank;
    int nb_ranks; /* 0 if unknown */
    bool drop;    /* profile_overflow */
    pp_compression_t compression;
    pp_live_place_t live;
    char live_folder[PATH_MAX];
    unsigned keep;        /* UINT_MAX for all */
    uint64_t max_size;    /* bytes, or PP_MAX_SIZE_* */
    uint64_t ring_size;   /* bytes, a power of two */
    int64_t flush_period; /* nanoseconds */
    unsigned io_threads;
    int io_cores[PP_MAX_IO_THREADS]; /* of each: the system's number of a CPU, or PP_IO_CORE_* */
    bool topology;
    bool cycle_counter; /* profile_clock: whether it may be used */
    double budget;      /* a fraction of each thread's time; 0 if there is none */

    /* No parameter gives the rest, which pp_config_identify() adds. */
    pp_run_hints_t hints;
    char boot_id[72];     /* or the host's name */
    uint64_t nonce;       /* random: it tells this trace from all others */
    uint64_t tree_id;     /* the process tree's: the same for children, and below one `run` */
    bool has_pid_in_name; /* a child's trace, or that of a later program of a script */
    bool is_child;
    bool is_launched; /* by `parsec-prof run` */
} pp_config_t;

/* Never fails: a bad value gets a warning and its default. */
void pp_config_read(pp_config_t *config);

/* For a trace that is about to start. It may empty the filename: see pp_tree_admit(). */
void pp_config_identify(pp_config_t *config);

/* ---- process_tree.c ---- */

/* Which of the processes that descend from a traced one, or from `parsec-prof run`, are traced, and
 * under what names. */

/* Gives a trace that is about to start the id of its process tree, or empties its filename. Below
 * the command, it also enters the trace in the registry. */
void pp_tree_admit(pp_config_t *config);
/* Enters it once more, as it has taken the FOLDER/NAME `base` instead. */
void pp_tree_register(const pp_config_t *config, const char *base);

/* In the child of a fork() that a traced process of this tree made, or one of its forks. */
void pp_tree_inherit(uint64_t tree_id, pid_t parent, bool is_parent_traced);
/* Whether such a child is to be traced though it has not asked for it: under `--children`, or if by
 * now it is a daemon, which has left its session or outlived its parent or that one's trace. */
bool pp_tree_traces_fork(const pp_config_t *parents);
/* Whether the answer has been no before. */
bool pp_tree_was_untraced(void);

/* When recording starts, and when it stops. The latter returns whether a child went untraced. */
void pp_tree_open(void);
bool pp_tree_close(void);

bool pp_descends_from(int pid);

#endif
