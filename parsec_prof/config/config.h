/* What a trace starts with: the recorder's parameters and the process's place in its job. */
#ifndef PP_CONFIG_CONFIG_H
#define PP_CONFIG_CONFIG_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum { PP_COMPRESSION_AUTO, PP_COMPRESSION_ON, PP_COMPRESSION_OFF } pp_compression_t;
typedef enum { PP_LIVE_AUTO, PP_LIVE_FOLDER, PP_LIVE_NONE } pp_live_place_t;

enum { PP_IO_CORE_AUTO = -1, PP_IO_CORE_ANY = -2, PP_MAX_IO_THREADS = 64 };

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
    unsigned keep;
    uint64_t ring_size;   /* bytes, a power of two */
    int64_t flush_period; /* nanoseconds */
    unsigned io_threads;
    int io_cores[PP_MAX_IO_THREADS]; /* of each: the system's number of a CPU, or PP_IO_CORE_* */
    bool topology;
    bool cycle_counter; /* profile_clock: whether it may be used */
    double budget;      /* a fraction of each thread's time; 0 if there is none */
} pp_config_t;

/* Never fails: a bad value gets a warning and its default. */
void pp_config_read(pp_config_t *config);

#endif
