/* What stands behind PaRSEC's opaque reader types. All texts belong to the reader's `texts`. */
#ifndef DBP_COMPAT_COMPAT_H
#define DBP_COMPAT_COMPAT_H

#include "base/containers/names.h"
#include "base/storage/store.h"
#include "tools/dbpreader/input/trace_file.h"

#include <dbpreader.h>
#include <stdatomic.h>

/* ---- Stored events ----
 *
 * One file's events, decoded so that iterators can be copied and can jump to a span's end. A large
 * store is a mapped temporary file, which the kernel can page out. */

/* Events refer to each other by their places, which are offsets in the store. 0 is none. */
typedef uint64_t compat_place_t;

struct dbp_event {
    uint64_t time, id;
    compat_place_t next; /* on its thread */
    compat_place_t end;  /* of the span that it begins */
    uint32_t file;       /* its file's serial number */
    uint32_t thread, taskpool, key, size;
    uint16_t flags; /* bit 0 says that `size` bytes of payload follow */
};

typedef struct {
    compat_place_t first, last;
    uint64_t count;
} compat_chain_t;

typedef struct {
    atomic_size_t users;
    pp_store_t events;
    uint8_t *bytes; /* all of them, from pp_store_map() */
    compat_chain_t threads[];
} compat_store_t;

/* These count a store's users. The last one frees it, and NULL is ignored. */
compat_store_t *compat_store_hold(compat_store_t *store);
void compat_store_release(compat_store_t *store);

static inline dbp_event_t *compat_store_at(const compat_store_t *store, compat_place_t place)
{
    return place ? (dbp_event_t *)(void *)(store->bytes + place) : NULL;
}

struct dbp_info {
    const char *key, *value;
};

typedef PP_ARRAY(dbp_info_t) compat_infos_t;

struct dbp_dictionary {
    const char *name, *color, *fields;
    uint32_t size;
};

struct dbp_thread {
    dbp_file_t *file;
    uint32_t index;
    const char *name;
    compat_infos_t infos;
};

struct dbp_file {
    dbp_multifile_reader_t *reader;
    const char *path, *label, *run_id;
    int rank, error;
    uint32_t serial; /* unique in the process */
    int64_t zero;    /* the source's time at which timestamps start */
    compat_infos_t infos;
    PP_ARRAY(int) types; /* local to global; numbers that the file skips are the placeholder, 0 */
    PP_ARRAY(dbp_thread_t) threads;

    const source_format_t *format;
    source_t *source;
    uint64_t device, inode;
    compat_store_t *store; /* NULL until its events are asked for, and once it is closed */
    bool was_read;         /* so its damage has been reported */
};

/* It is the start of its allocation: PaRSEC's own tools end with free(reader). */
struct dbp_multifile_reader {
    PP_ARRAY(dbp_file_t *) files;
    PP_ARRAY(dbp_dictionary_t) types;
    pp_names_t texts, definitions;
    int error;
};

/* A source's sink that reports damage and failures for one file. */
typedef struct {
    source_sink_t sink;
    dbp_file_t *file;
    trace_file_t trace;
    uint64_t nb_faults;
} compat_reading_t;

/* ---- problems.c ---- */

compat_reading_t compat_reading(dbp_file_t *file);

/* Reports the first few faults, on a file's first reading. */
void compat_damage(compat_reading_t *reading, const char *reason);

/* Closes the trace. A negative `status` is reported, and becomes the file's and reader's error. */
void compat_finish(compat_reading_t *reading, int status);

/* ---- definitions.c ---- */

/* Opens the trace, fills the file from it, and gives it a source. */
int compat_read_definitions(compat_reading_t *reading);

/* ---- events.c ---- */

/* Makes the file's store; NULL after a failure, which it has reported. */
compat_store_t *compat_read_events(dbp_file_t *file);

/* ---- reader.c ---- */

/* The file's store, which the caller must release; NULL if its events cannot be read. */
compat_store_t *compat_hold_events(dbp_file_t *file);

#endif
