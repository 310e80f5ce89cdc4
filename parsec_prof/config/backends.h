/* What the recorder and `parsec-prof run` know of the backends. Each folder of mca/backends/
 * describes its own in a file backend.def, also where the backend cannot be built. The build lists
 * those files in backends.inc. */
#ifndef PP_CONFIG_BACKENDS_H
#define PP_CONFIG_BACKENDS_H

#include "parsec_prof/config/table.h"

/* How to tell that a process uses a runtime. All of the first three that are given must hold. */
typedef struct {
    const char *library; /* is loaded, as "libgomp" for libgomp.so.1 */
    const char *export;  /* that library defines this symbol */
    const char *import;  /* some loaded object uses this symbol */
    const char *if_idle; /* completes "PROGRAM produced no events: ..." */
    /* For a release that the backend must be kept away from: a variable, as NAME=VALUE, that makes
     * it record by itself. `if_idle` is then said in any case. */
    const char *own_recorder;
    bool is_left_out; /* of this build */
} pp_runtime_t;

enum { PP_MAX_RUNTIMES = 4, PP_MAX_BACKEND_PARAMS = 4 };

typedef struct {
    const char *name;                       /* for --backends */
    const char *library;                    /* the NAME of libparsec_prof_NAME.so */
    pp_runtime_t runtimes[PP_MAX_RUNTIMES]; /* the first that matches counts */
    int precedence; /* where a program uses several runtimes, the highest explains an empty trace */
    bool is_loaded_on_demand;   /* only where its runtime is linked, and not into every process */
    bool serves_untraced_ranks; /* it is also loaded into ranks that --traced-ranks leaves out */
    const char *path_variable;  /* a list to which the library's path is added, or NULL */
    /* A variable with which users turn the runtime's interface for tools off. */
    struct {
        const char *name, *value;
    } off_switch;
    /* A default that holds where --backends names this backend and another. */
    struct {
        const char *backend, *param, *value;
    } if_named_with;
    /* Listed by `parsec-prof params`, and checked against `choices`. The backend reads them. */
    pp_param_t params[PP_MAX_BACKEND_PARAMS];
} pp_backend_t;

static const pp_backend_t pp_backends[] = {
#include "backends.inc"
};

#define PP_NB_BACKENDS (sizeof pp_backends / sizeof *pp_backends)

#endif
