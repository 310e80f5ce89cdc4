/* What the drop-in's files share. PaRSEC's interface has no handle, so there is one state. */
#ifndef DROPIN_H
#define DROPIN_H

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
    _Atomic bool observed; /* modules want to see the tasks */
    _Atomic bool refused;  /* the open trace turned an event away, as start had not come */
    dropin_keyword_t keywords[PARSEC_PROF_MAX_TYPES]; /* entry n has the keys 2n + 2 and 2n + 3 */
} dropin_state_t;

extern dropin_state_t dropin;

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

#endif
