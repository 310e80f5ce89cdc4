/* What the drop-in's files share. PaRSEC's interface has no handle, so there is one state. */
#ifndef PP_BACKENDS_PARSEC_DROPIN_H
#define PP_BACKENDS_PARSEC_DROPIN_H

#include <parsec/profiling.h>
#include <parsec_prof/pins.h>
#include <stdatomic.h>
#include <stdbool.h>

#pragma GCC visibility push(hidden)

/* Each phase includes those before it. */
typedef enum { DROPIN_IDLE, DROPIN_INITIALISED, DROPIN_OPEN, DROPIN_STARTED } dropin_phase_t;

/* An event may read an entry while a flush and a definition replace it, hence the atomics. */
typedef struct {
    _Atomic int type;      /* the recorder's key */
    _Atomic uint32_t size; /* of the payload */
    _Atomic uint32_t room; /* the largest size that the name was defined with */
    _Atomic bool is_task;
} dropin_keyword_t;

/* Never freed, so that a pointer which outlives its fini is harmless. */
struct parsec_profiling_stream_s {
    _Atomic(parsec_prof_stream_t *) native; /* NULL once it has ended */
    bool is_device;
    parsec_profiling_stream_t *older;
};

/* All but `refused` change only under the lock. Events read them without it. */
typedef struct {
    _Atomic unsigned nb_direct; /* nb_keywords if events go straight to the recorder, else 0 */
    _Atomic unsigned nb_keywords;
    _Atomic dropin_phase_t phase;
    _Atomic int rank;      /* in MPI_COMM_WORLD */
    _Atomic bool observed; /* modules want to see the tasks */
    _Atomic bool refused;  /* the open trace turned an event away, as start had not come */
    dropin_keyword_t keywords[PARSEC_PROF_MAX_TYPES]; /* entry n has the keys 2n + 2 and 2n + 3 */
} dropin_state_t;

extern dropin_state_t dropin;

/* ---- events.c ---- */

/* What a tracing call was given. */
typedef struct {
    parsec_profiling_stream_t *stream;
    uint64_t id;
    int key;
    uint32_t taskpool;
    uint32_t first_word; /* of the payload */
    bool was_intercepted, has_payload;
    bool records_begin; /* set beforehand: an end is to be recorded as its task's begin */
} dropin_event_t;

/* While a thread sets this, its events are stored here and not recorded. Initial-exec: the default
 * model would cost a call per event. */
extern _Thread_local dropin_event_t *dropin_intercepted __attribute__((tls_model("initial-exec")));

/* The recorder's type for a key, or 0. */
int dropin_type_of(int key);

static inline parsec_prof_stream_t *dropin_native_stream(parsec_profiling_stream_t *stream)
{
    /* Relaxed: the host has handed the stream to this thread. */
    return stream ? atomic_load_explicit(&stream->native, memory_order_relaxed) : NULL;
}

/* ---- identities.c: what the trace calls PaRSEC's tasks, which are opaque here ---- */

typedef struct {
    parsec_prof_span_t span;
    parsec_profiling_stream_t *stream; /* the worker's */
} dropin_identity_t;

/* Prepares for a PaRSEC that is starting. Returns false if it is not of a kind that we know. */
bool dropin_identities_start(void);

/* The task need not have run, nor be this rank's. Returns false if PaRSEC's answer is not as
 * expected. */
bool dropin_identify(void *worker, const void *task, bool is_dtd, dropin_identity_t *identity);

/* ---- dependencies.c ---- */

/* Records the edges of the PaRSEC that is starting with this context, or says why it cannot. */
void dropin_start_dependencies(void *context);

/* ---- state.c ---- */

void dropin_lock(void);

/* Also brings `nb_direct` up to date. */
void dropin_unlock(void);

/* Make a text the last error, and return -`code`. The first is for constant texts, at any time; the
 * second copies the recorder's last error, under the lock. */
int dropin_fail(int code, const char *text);
int dropin_fail_as_recorder(int code);

/* ---- What the life cycle needs from the other files, under the lock ---- */

void dropin_forget_keywords(void);
void dropin_end_streams(void);
void dropin_repeat_information(void);

#pragma GCC visibility pop

/* ---- Functions of libparsec that we stand in front of ---- */

/* The arguments after the ranks differ between releases: 3.0 has two and 4.x has four. They are
 * passed on as they are, with room for two more. */
typedef int dropin_release_fn(void *worker, const void *to, const void *from,
                              const void *dependency, void *data, int from_rank, int to_rank,
                              void *a, void *b, void *c, void *d, void *e, void *f);

PARSEC_PROF_API dropin_release_fn parsec_release_dep_fct, dtd_release_dep_fct;
PARSEC_PROF_API void parsec_pins_init(void *context);
PARSEC_PROF_API int parsec_pins_register_callback(void *worker, int hook,
                                                  void (*callback)(void *, const void *, void *),
                                                  void *data);
PARSEC_PROF_API int parsec_pins_unregister_callback(void *worker, int hook,
                                                    void (*callback)(void *, const void *, void *),
                                                    void *data);

#endif
