/* The OpenMP backend's life and settings. This folder records OpenMP's constructs, and two others
 * tell it of them: mca/backends/ompt for LLVM's runtime, and mca/backends/gomp for GCC's. */
#ifndef PP_BACKENDS_OPENMP_BACKEND_H
#define PP_BACKENDS_OPENMP_BACKEND_H

#include "base/threads/thread.h"

#include <parsec_prof/record.h>
#include <parsec_prof/type.h>
#include <stdbool.h>
#include <stddef.h>

/* ---- backend.c ---- */

typedef enum {
    TYPE_SERIAL,
    TYPE_FORK,
    TYPE_JOIN,
    TYPE_BARRIER,
    TYPE_TASKWAIT,
    TYPE_TASKGROUP,
    TYPE_DEPEND,
    TYPE_THROTTLE,
    TYPE_LOCK,
    TYPE_CRITICAL,
    TYPE_ORDERED,
    TYPE_FULFILL,
    NB_TYPES
} fixed_type_t;

/* The payloads of waits. Those for tasks have only a site. */
#define SITE_FIELD "site{string}"

#define MEETING_FIELDS "team{uint64_t};round{uint32_t};" SITE_FIELD
typedef struct {
    uint64_t team;  /* the id of its primary thread's implicit task */
    uint32_t round; /* how many barriers the member has been at in this team */
    parsec_prof_string_t site;
} meeting_t;

#define LOCK_FIELDS SITE_FIELD ";holder{int32_t}"
typedef struct {
    parsec_prof_string_t site;
    int32_t holder; /* a stream's id, or -1 */
} lock_wait_t;

/* Set by backend_start(), but for `is_exiting`. */
typedef struct {
    int types[NB_TYPES];
    size_t window; /* of a history */
    bool is_started, is_exiting, has_modules;
    bool has_spawns, has_dependences; /* these links are wanted */
    void (*before_unload)(void);      /* NULL, or called at the start of each dlclose() */
} backend_t;

extern backend_t backend __attribute__((visibility("hidden")));

/* How many calls of dlclose() this thread is inside. */
extern PP_THREAD_LOCAL unsigned backend_nb_dlcloses;

/* Starts the backend unless another runtime has, and names the runtime in the trace. False if
 * nothing is to be recorded. */
bool backend_start(const char *runtime);

/* Defines a type, which with the role of a task is a task class too. Returns its key, or a negative
 * error. */
int backend_define(const char *name, parsec_prof_role_t role, unsigned traits, const char *fields);

/* Says in a warning and in the trace that something was missed, unless *is_reported shows that this
 * has been done. `format` makes one whole sentence. */
void backend_missed(bool *is_reported, const char *format, ...)
    __attribute__((cold, format(printf, 2, 3)));

/* ---- sites.c: gives each construct a type, named for its place in the source ---- */

typedef enum {
    SITE_TASK,
    SITE_PARALLEL,
    SITE_TEAMS,
    SITE_LOOP,
    SITE_SECTIONS,
    SITE_SINGLE,
    SITE_MASKED
} site_kind_t;

/* Or-ed into a kind: the address is the entry of the construct's body, and not a return address. */
enum { SITE_AT_ENTRY = 8 };

/* False, with a last error, if types cannot be defined. */
bool sites_start(void);

/* Takes any address in the code of a runtime that reports addresses of its own. */
void sites_set_runtime(const void *runtime);

/* Has a function called, at least once for each object, with the address of a new site in it. There
 * is room for one function from each kind of runtime. */
void sites_observe_objects(void (*observe)(const void *address));

/* The key of the construct's type. Only the first call for a site is slow. It is 0 only for a
 * task's body that is not in any module's code. */
int site_type(unsigned kind, const void *address);

/* The same for a construct whose address says nothing: it is named for the task that it is in. */
int site_type_within(unsigned kind, int task_class);

/* The `site` of the construct that a task class stands for; 0 if it has none. */
parsec_prof_string_t site_of_class(int task_class);

/* A call into the runtime. */
typedef struct {
    const void *back;   /* its return address */
    const char *callee; /* as for pp_call_site() */
} call_t;

/* The `site` of a call that a task of this class makes. Only the first time is slow. */
parsec_prof_string_t site_of_call(int task_class, call_t call);

/* Has the sites whose code is gone named anew, should other code take their addresses. */
void sites_forget_unloaded(void);

/* Whether an address says nothing about the program, as it is in the runtime or in this library. */
bool site_is_unknown(const void *address);

/* ---- A task's word ---- */

/* All that is known of an explicit task, in one word, which the runtime keeps with the task. So
 * creating a task allocates nothing. An implicit task's word stays 0: libomp 14 copies it to a
 * place where it later asserts that it finds 0. */

enum {
    WORD_BEGUN = 1,
    WORD_UNTIED = 2,
    WORD_PARKED = 4, /* it is between threads, and so is the history of its children */
    WORD_FLAG_BITS = 3,
    WORD_CLASS_BITS = 16,
    WORD_MAX_CLASS = (1 << WORD_CLASS_BITS) - 1,
    /* An id is the number of the creating thread, above a count of 32 bits. */
    WORD_MAX_THREADS = 1 << (64 - WORD_FLAG_BITS - WORD_CLASS_BITS - 32)
};

static inline uint64_t word_make(int task_class, uint64_t id)
{
    return (id << WORD_CLASS_BITS | (uint64_t)task_class) << WORD_FLAG_BITS;
}

/* What stays the same for the task's whole life. */
static inline uint64_t word_key(uint64_t word)
{
    return word & ~(uint64_t)(WORD_BEGUN | WORD_PARKED);
}

static inline parsec_prof_span_t word_identity(uint64_t word)
{
    word >>= WORD_FLAG_BITS;
    return (parsec_prof_span_t){word >> WORD_CLASS_BITS, (int32_t)(word & WORD_MAX_CLASS),
                                PARSEC_PROF_NO_TASKPOOL};
}

static inline int word_creator(uint64_t word)
{
    return (int)(word_identity(word).id >> 32);
}

#endif
