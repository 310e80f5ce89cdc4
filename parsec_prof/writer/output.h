/* The .prof file: its location, its limit, its blocks, and what has failed. */
#ifndef PP_WRITER_OUTPUT_H
#define PP_WRITER_OUTPUT_H

#include "base/files/handle.h"
#include "base/files/path.h"
#include "parsec_prof/config/config.h"
#include "parsec_prof/folder/folder.h"
#include "parsec_prof/format/block.h"
#include "parsec_prof/host/message.h"

#include <pthread.h>

/* ---- writer.c: remembers the first failure of the system, for finalisation to report ---- */

typedef struct {
    int is_taken; /* by the first fault */
    int code;     /* its errno value, set once `message` is whole */
    unsigned char warned[256];
    char message[PP_MESSAGE_SIZE];
} pp_fault_t;

/* Warns, once for each errno value. In the format, %m stands for the text of `code`. */
void pp_fault(pp_fault_t *fault, int code, const char *format, ...) PARSEC_PROF_PRINTF(3, 4)
    __attribute__((cold));

/* 0, or the first fault as a negative errno value and the thread's last error. */
int pp_fault_status(const pp_fault_t *fault);

/* ---- location.c ---- */

/* Chooses the file of a new trace: no other process writes it, it lies with those of its own run,
 * and it replaces no earlier trace. folder/folder.h says how the files are named. */

/* Leaves room for the suffix of a .live file. */
enum { PP_TRACE_PATH_SIZE = PATH_MAX - 64 };

typedef struct {
    char base[PATH_MAX]; /* FOLDER/NAME in full, which a later chdir() cannot spoil */
    pp_run_file_t name;
    uint64_t tree_id; /* the configuration's, or that of a traced ancestor */
    pp_name_lock_t lock;
} pp_location_t;

/* Opens an empty file, and locks it for as long as it is open. `run` is the run's name in the
 * trace. Returns 0 or an errno value. After 0, no other process can move or judge the file until
 * the caller releases `location->lock`, by when it should have its identity. */
int pp_location_acquire(pp_location_t *location, const pp_config_t *config, const char *run,
                        pp_handle_t *file);

/* The same for a trace that has been deleted. It moves no other run aside. */
int pp_location_reacquire(pp_location_t *location, const pp_config_t *config, const char *run,
                          pp_handle_t *file);

/* A pp_find_fn for the file of a location, which a later run may have renamed. With a copy of the
 * location whose name `is_live`, it finds the .live file beside it. */
bool pp_location_find(const void *location, const pp_handle_t *file, pp_path_t *path);

/* ---- room.c: how much of a disk a rank's files may take, by profile_max_size ---- */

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

/* ---- output.c: appends blocks to the file; one thread at a time uses it ---- */

typedef struct {
    const pp_config_t *config;
    const char *run;
    pp_fault_t *fault;
    pp_handle_t file;
    pp_preamble_t preamble;
    bool is_noted; /* the file has the preamble as it now is; that write can fail too */
    uint64_t size, blocks;
    pp_room_t room;
    bool is_full;          /* the last events were refused for want of room */
    bool is_deleted;       /* and could not be made again so far */
    uint64_t next_restore; /* the monotonic time of the next try */
    pp_location_t location;
    char path[PP_TRACE_PATH_SIZE]; /* at the start */
} pp_output_t;

/* False after a fault, and then there is nothing to close. After true, unlock the location. The
 * other arguments must last as long as the output. */
bool pp_output_open(pp_output_t *output, const pp_config_t *config, const char *run,
                    pp_fault_t *fault);
/* After them: waits until the disk has the file. If it fails, the preamble says so. */
void pp_output_sync(pp_output_t *output, uint64_t dropped);
void pp_output_close(pp_output_t *output);

/* Writes a block whole, or not at all. It sets the header's sequence. */
bool pp_output_block(pp_output_t *output, pp_block_t *block, const uint8_t *body);

/* Removes the last block, which starts at `offset`. False, with nothing done, if the file has lost
 * its name or has been changed. */
bool pp_output_take_back(pp_output_t *output, uint64_t offset);

/* If a write has ever failed, says in the preamble what that has cost. */
void pp_output_note(pp_output_t *output, uint64_t dropped, bool closed);

/* Says in the preamble that the run is alive, `age` nanoseconds after its start. */
void pp_output_heartbeat(pp_output_t *output, uint64_t age);

#endif
