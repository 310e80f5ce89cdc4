/* What the OpenCL backend's files share. */
#ifndef PP_BACKENDS_OPENCL_OPENCL_H
#define PP_BACKENDS_OPENCL_OPENCL_H

#include "mca/backends/common/backend.h"
#include "parsec_prof/hooks/shared.h"

#include <stdbool.h>

/* ---- backend.c: OpenCL's own functions, in the program's loader or in the next layer ---- */

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS

#pragma GCC visibility push(default) /* for the functions that we define in OpenCL's place */
#include <CL/cl_icd.h>
#pragma GCC visibility pop

enum { DRIVER_NB_SLOTS = sizeof(cl_icd_dispatch) / sizeof(void *) };

#define DRIVER_SLOT(name) (offsetof(cl_icd_dispatch, name) / sizeof(void *))

/* The real function, or NULL if the process has none. */
#define DRIVER(name) ((__typeof__(&(name)))driver_function(DRIVER_SLOT(name), #name))

void *driver_function(size_t slot, const char *name);

/* Opens a wrapper: declares `real`, or returns `failure` if there is no such function. */
#define REQUIRE(name, failure)                                                                     \
    __typeof__(&(name)) real = DRIVER(name);                                                       \
    if (!real)                                                                                     \
    return failure

/* The failure of a function that returns a pointer. */
static inline void *driver_refuse(cl_int *status)
{
    if (status)
        *status = CL_INVALID_OPERATION;
    return NULL;
}

/* ---- backend.c: the spans of the program's calls ---- */

/* Starts the recorder, once. It is for the calls that create a context or something in one: hwloc
 * lists the devices in many processes that never use them. */
void host_start(void);

/* Whether this call is to be recorded: a trace is on, and the call is not OpenCL's own. */
bool host_is_recording(void);

/* Around a call that returns to `back`. The token's type is positive if it is recorded. */
parsec_prof_span_t host_begin(pp_lazy_type_t *type, const void *back);
void host_end(const parsec_prof_span_t *span);

/* Opens a wrapper: `call` is a span that lasts until the wrapper returns. */
#define HOST_CALL(role)                                                                            \
    static pp_lazy_type_t call_type = {__func__, PARSEC_PROF_ROLE_##role, "site{string}", 0,       \
                                       PARSEC_PROF_TYPE_CALL};                                     \
    const parsec_prof_span_t call __attribute__((cleanup(host_end), unused)) =                     \
        host_begin(&call_type, __builtin_return_address(0))

/* ---- queues.c: the program's queues, each with a stream, and their commands ---- */

/* The payload of a command's span. A transfer's type has the first two fields. */
typedef struct {
    uint64_t queued_ns;
    uint64_t size; /* bytes, or work-items */
    uint64_t group_size;
} command_payload_t;

#define TRANSFER_FIELDS "queued_ns{uint64_t};bytes{uint64_t}"
#define KERNEL_FIELDS "queued_ns{uint64_t};global_size{uint64_t};local_size{uint64_t}"

/* A command that the driver has just accepted. */
typedef struct {
    parsec_prof_span_t call; /* which is still open */
    int type;
    command_payload_t payload;
    uint64_t called, returned;
    cl_command_queue queue;
    cl_uint nb_waits;
    const cl_event *waits;
    cl_event event;
    bool is_event_shared; /* the program has it too */
} command_t;

/* `is_forced`: it has profiling only because we asked for it. */
void queues_add(cl_command_queue handle, bool is_forced);
bool queues_is_forced(cl_command_queue handle);

/* Follow the program's references. Call them before the driver, which may reuse the handle. */
void queues_count(cl_command_queue handle, int change);
void queues_count_event(cl_event event, int change);

/* Links the command, and has its span recorded when it completes. */
void queues_submit(const command_t *command);

/* The same for a marker or a barrier, which has no span. Its `event` may be NULL. */
void queues_mark(const command_t *marker, bool is_barrier);

#endif
