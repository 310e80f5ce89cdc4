/* The wrappers that follow the lives of queues and events, and that turn a queue's profiling on
 * without the program seeing it among the queue's properties. */
#include "mca/backends/opencl/opencl.h"

#include <string.h>

enum { MAX_PROPERTIES = 64 }; /* words */

cl_command_queue CL_API_CALL clCreateCommandQueue(cl_context context, cl_device_id device,
                                                  cl_command_queue_properties properties,
                                                  cl_int *errcode_ret)
{
    REQUIRE(clCreateCommandQueue, driver_refuse(errcode_ret));
    host_start();
    HOST_CALL(RUNTIME);
    cl_command_queue_properties added = host_is_recording() ? CL_QUEUE_PROFILING_ENABLE : 0;
    cl_command_queue queue = real(context, device, properties | added, errcode_ret);
    if (queue && added)
        queues_add(queue, !(properties & added));
    return queue;
}

/* Copies a list of properties with profiling on. False if the list is to be used as it is. */
static bool add_profiling(const cl_queue_properties *given, cl_queue_properties *list)
{
    size_t count = 0, flags = MAX_PROPERTIES;
    for (; given && given[count]; count += 2) {
        if (count + 5 > MAX_PROPERTIES)
            return false;
        memcpy(list + count, given + count, 2 * sizeof *list);
        flags = given[count] == CL_QUEUE_PROPERTIES ? count + 1 : flags;
    }
    if (flags == MAX_PROPERTIES) {
        list[count++] = CL_QUEUE_PROPERTIES;
        list[flags = count++] = 0;
    }
    list[count] = 0;
    bool is_needed = !(list[flags] & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE));
    list[flags] |= CL_QUEUE_PROFILING_ENABLE;
    return is_needed;
}

cl_command_queue CL_API_CALL
clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                   const cl_queue_properties *properties, cl_int *errcode_ret)
{
    REQUIRE(clCreateCommandQueueWithProperties, driver_refuse(errcode_ret));
    host_start();
    HOST_CALL(RUNTIME);
    cl_queue_properties list[MAX_PROPERTIES];
    bool is_forced = host_is_recording() && add_profiling(properties, list);
    cl_command_queue queue = real(context, device, is_forced ? list : properties, errcode_ret);
    if (queue && host_is_recording())
        queues_add(queue, is_forced);
    return queue;
}

cl_int CL_API_CALL clGetCommandQueueInfo(cl_command_queue command_queue,
                                         cl_command_queue_info param_name, size_t param_value_size,
                                         void *param_value, size_t *param_value_size_ret)
{
    REQUIRE(clGetCommandQueueInfo, CL_INVALID_OPERATION);
    cl_int status =
        real(command_queue, param_name, param_value_size, param_value, param_value_size_ret);
    if (status == CL_SUCCESS && param_value && param_name == CL_QUEUE_PROPERTIES &&
        queues_is_forced(command_queue))
        *(cl_command_queue_properties *)param_value &= ~(cl_bitfield)CL_QUEUE_PROFILING_ENABLE;
    return status;
}

#define COUNTED(name, type, count, change)                                                         \
    cl_int CL_API_CALL name(type handle)                                                           \
    {                                                                                              \
        REQUIRE(name, CL_INVALID_OPERATION);                                                       \
        HOST_CALL(RUNTIME);                                                                        \
        count(handle, change);                                                                     \
        return real(handle);                                                                       \
    }

COUNTED(clRetainCommandQueue, cl_command_queue, queues_count, 1)
COUNTED(clReleaseCommandQueue, cl_command_queue, queues_count, -1)
COUNTED(clRetainEvent, cl_event, queues_count_event, 1)
COUNTED(clReleaseEvent, cl_event, queues_count_event, -1)

#define MARKER(name, is_barrier)                                                                   \
    cl_int CL_API_CALL name(cl_command_queue queue, cl_uint nb_waits, const cl_event *waits,       \
                            cl_event *event)                                                       \
    {                                                                                              \
        REQUIRE(name, CL_INVALID_OPERATION);                                                       \
        HOST_CALL(RUNTIME);                                                                        \
        cl_int status = real(queue, nb_waits, waits, event);                                       \
        if (status == CL_SUCCESS && call.type > 0)                                                 \
            queues_mark(&(command_t){.queue = queue,                                               \
                                     .nb_waits = nb_waits,                                         \
                                     .waits = waits,                                               \
                                     .event = event ? *event : NULL},                              \
                        is_barrier);                                                               \
        return status;                                                                             \
    }

MARKER(clEnqueueMarkerWithWaitList, false)
MARKER(clEnqueueBarrierWithWaitList, true)

void *CL_API_CALL clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size,
                             cl_uint alignment)
{
    REQUIRE(clSVMAlloc, NULL);
    HOST_CALL(RUNTIME);
    return real(context, flags, size, alignment);
}

void CL_API_CALL clSVMFree(cl_context context, void *svm_pointer)
{
    REQUIRE(clSVMFree, );
    HOST_CALL(RUNTIME);
    real(context, svm_pointer);
}
