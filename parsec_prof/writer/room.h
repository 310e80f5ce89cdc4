/* How much of a disk a rank's files may take: profile_max_size. */
#ifndef PP_WRITER_ROOM_H
#define PP_WRITER_ROOM_H

#include "base/files/path.h"
#include "parsec_prof/config/config.h"

#include <pthread.h>

typedef struct {
    /* Constant: */
    bool is_auto;
    uint64_t sharers;       /* the processes of this job that are known to write there */
    uint64_t free_at_start; /* bytes, as are the rest but the time */
    uint64_t floor;         /* the free room that is left to the program */
    pp_path_t folder;

    pthread_mutex_t lock; /* taken last, and with signals deferred */
    uint64_t limit, used;
    uint64_t looked_at, used_then; /* the last look at the disk */
} pp_room_t;

/* For the disk of the folder that `path` is in. */
void pp_room_open(pp_room_t *room, uint64_t max_size, const char *path, uint64_t sharers);

/* The ranks of the job that record, as far as that is known. */
uint64_t pp_room_sharers(const pp_config_t *config);

uint64_t pp_room_limit(pp_room_t *room);

/* Counts `bytes` as used, unless that would leave less than `spare` below the limit. */
bool pp_room_take(pp_room_t *room, uint64_t bytes, uint64_t spare);
/* Counts them in any case. */
void pp_room_add(pp_room_t *room, uint64_t bytes);
void pp_room_give_back(pp_room_t *room, uint64_t bytes);
/* Whether pp_room_take() would succeed. */
bool pp_room_has(pp_room_t *room, uint64_t bytes);

/* Whether the disk could take `bytes` for a moment, and keep as much again for the program. */
bool pp_room_disk_has(const pp_room_t *room, uint64_t bytes);

/* The errno value that stands for a refusal. */
int pp_room_error(const pp_room_t *room);

#endif
