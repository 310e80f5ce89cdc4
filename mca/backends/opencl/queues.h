/* The program's queues, each with a stream, and the commands that are under way in them. */
#ifndef PP_BACKENDS_OPENCL_QUEUES_H
#define PP_BACKENDS_OPENCL_QUEUES_H

#include "mca/backends/opencl/driver.h"
#include "mca/backends/opencl/host.h"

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
