/* The wrappers that calls.def describes. */
#include "mca/backends/opencl/opencl.h"
#include "parsec_prof/host/message.h"

#include <stdlib.h>

typedef void CL_CALLBACK context_notice_t(const char *, const void *, size_t, void *);
typedef void CL_CALLBACK program_notice_t(cl_program, void *);
typedef void CL_CALLBACK native_kernel_t(void *);

typedef enum { READ, WRITE, COPY, FILL, MAP, UNMAP, MIGRATE, NB_TRANSFERS } transfer_t;

/* What a command does. */
typedef struct {
    int type;
    command_payload_t payload;
} work_t;

static work_t transfer(transfer_t kind, uint64_t bytes)
{
#define TRANSFER(name) "opencl " name, PARSEC_PROF_ROLE_TRANSFER, TRANSFER_FIELDS, 0, 0
    static pp_lazy_type_t types[NB_TRANSFERS] = {
        [READ] = {TRANSFER("read")},      [WRITE] = {TRANSFER("write")},
        [COPY] = {TRANSFER("copy")},      [FILL] = {TRANSFER("fill")},
        [MAP] = {TRANSFER("map")},        [UNMAP] = {TRANSFER("unmap")},
        [MIGRATE] = {TRANSFER("migrate")}};
    return (work_t){pp_lazy_type_key(&types[kind]), {.size = bytes}};
}

static uint64_t product(cl_uint count, const size_t *sizes)
{
    uint64_t result = sizes != NULL;
    for (cl_uint i = 0; sizes && i < count; i++)
        result *= sizes[i];
    return result;
}

static uint64_t sum(cl_uint count, const size_t *sizes)
{
    uint64_t result = 0;
    for (cl_uint i = 0; sizes && i < count; i++)
        result += sizes[i];
    return result;
}

static uint64_t image_bytes(cl_mem image, const size_t *region)
{
    size_t pixel = 0;
    DRIVER(clGetImageInfo)(image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel, &pixel, NULL);
    return pixel * product(3, region);
}

static uint64_t objects_bytes(cl_uint count, const cl_mem *objects)
{
    uint64_t total = 0;
    for (cl_uint i = 0; i < count; i++) {
        size_t size = 0;
        DRIVER(clGetMemObjectInfo)(objects[i], CL_MEM_SIZE, sizeof size, &size, NULL);
        total += size;
    }
    return total;
}

/* Not positive if the kernel has no usable name. */
static int kernel_type(cl_kernel kernel)
{
    PP_KEEP_ERRNO;
    size_t size = 0;
    if (!kernel || DRIVER(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size))
        return 0;
    char *name = calloc(size + 1, 1);
    int type = 0;
    if (name && !DRIVER(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, size, name, NULL)) {
        if (size > PARSEC_PROF_MAX_NAME)
            name[PARSEC_PROF_MAX_NAME] = '\0';
        type = parsec_prof_type(name, PARSEC_PROF_ROLE_TASK, KERNEL_FIELDS);
    }
    free(name);
    return type;
}

static work_t launch(cl_kernel kernel, cl_uint rank, const size_t *global, const size_t *local)
{
    static pp_lazy_type_t unnamed = {"opencl kernel", PARSEC_PROF_ROLE_TASK, KERNEL_FIELDS, 0, 0};
    int type = kernel_type(kernel);
    return (work_t){type > 0 ? type : pp_lazy_type_key(&unnamed),
                    {.size = rank ? product(rank, global) : 1, .group_size = product(rank, local)}};
}

typedef struct {
    command_t command;
    cl_event *event; /* where the driver is to put it */
    parsec_prof_span_t wait;
} enqueuing_t;

/* A command's times come with its event, so we ask for one where the program does not. */
static void before(enqueuing_t *enqueuing, cl_event *event, bool blocks)
{
    static pp_lazy_type_t wait = {"opencl wait", PARSEC_PROF_ROLE_WAIT, NULL, 0, 0};
    command_t *command = &enqueuing->command;
    enqueuing->event = event || command->call.type <= 0 ? event : &command->event;
    command->is_event_shared = event != NULL;
    if (command->call.type <= 0)
        return;
    if (blocks)
        enqueuing->wait = parsec_prof_begin(NULL, pp_lazy_type_key(&wait), command->call.taskpool,
                                            command->call.id, NULL);
    command->called = parsec_prof_now();
}

/* Whether there is a command to record. Only then are its arguments known to be valid. */
static bool after(enqueuing_t *enqueuing, cl_int status)
{
    if (enqueuing->command.call.type <= 0)
        return false;
    enqueuing->command.returned = parsec_prof_now();
    parsec_prof_end(NULL, enqueuing->wait, NULL);
    return status == CL_SUCCESS && *enqueuing->event;
}

static void submit(enqueuing_t *enqueuing, work_t work)
{
    PP_KEEP_ERRNO;
    command_t *command = &enqueuing->command;
    command->type = work.type;
    command->payload = work.payload;
    command->event = *enqueuing->event;
    if (work.type > 0)
        queues_submit(command);
    if (!command->is_event_shared)
        DRIVER(clReleaseEvent)(command->event); /* it lasts until its callbacks have run */
}

#define CALL(name, role, parameters, arguments)                                                    \
    cl_int CL_API_CALL name(LIST parameters)                                                       \
    {                                                                                              \
        REQUIRE(name, CL_INVALID_OPERATION);                                                       \
        HOST_CALL(role);                                                                           \
        return real(LIST arguments);                                                               \
    }

#define CREATE(name, type, parameters, arguments)                                                  \
    type CL_API_CALL name(LIST parameters, cl_int *status)                                         \
    {                                                                                              \
        REQUIRE(name, driver_refuse(status));                                                      \
        host_start();                                                                              \
        HOST_CALL(RUNTIME);                                                                        \
        return real(LIST arguments, status);                                                       \
    }

#define ENQUEUING(blocks)                                                                          \
    HOST_CALL(RUNTIME);                                                                            \
    enqueuing_t enqueuing = {                                                                      \
        .command = {.call = call, .queue = queue, .nb_waits = nb_waits, .waits = waits}};          \
    before(&enqueuing, event, blocks)

#define COMMAND(name, work, blocks, parameters, arguments)                                         \
    cl_int CL_API_CALL name(cl_command_queue queue, LIST parameters, cl_uint nb_waits,             \
                            const cl_event *waits, cl_event *event)                                \
    {                                                                                              \
        REQUIRE(name, CL_INVALID_OPERATION);                                                       \
        ENQUEUING(blocks);                                                                         \
        cl_int status = real(queue, LIST arguments, nb_waits, waits, enqueuing.event);             \
        if (after(&enqueuing, status))                                                             \
            submit(&enqueuing, work);                                                              \
        return status;                                                                             \
    }

#define MAPPING(name, work, parameters, arguments)                                                 \
    void *CL_API_CALL name(cl_command_queue queue, LIST parameters, cl_uint nb_waits,              \
                           const cl_event *waits, cl_event *event, cl_int *status)                 \
    {                                                                                              \
        REQUIRE(name, driver_refuse(status));                                                      \
        ENQUEUING(blocks);                                                                         \
        void *mapped = real(queue, LIST arguments, nb_waits, waits, enqueuing.event, status);      \
        if (after(&enqueuing, mapped ? CL_SUCCESS : CL_MAP_FAILURE))                               \
            submit(&enqueuing, work);                                                              \
        return mapped;                                                                             \
    }

#define SPECIAL(name)

#include "mca/backends/opencl/calls.def"
