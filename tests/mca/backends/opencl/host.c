/* OpenCL programs that know nothing of the profiler. Usage: opencl_host CASE COUNT. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LENGTH = 4096, BYTES = LENGTH * sizeof(int), GROUP = 64, NB_THREADS = 4 };

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d fails\n", __LINE__), exit(1)))
#define OK(call) CHECK((call) == CL_SUCCESS)

static cl_device_id device;
static cl_context context;
static int count, data[LENGTH];

static cl_mem new_buffer(void)
{
    return clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
}

static cl_command_queue new_queue(void)
{
    return clCreateCommandQueueWithProperties(context, device, NULL, NULL);
}

static uint64_t duration(cl_event event)
{
    cl_ulong start, end;
    OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    return end - start;
}

/* One queue moves the data and another computes. Prints the device's time for each `shift`. */
static void pipeline(void)
{
    const char *source = "kernel void scale(global int *a) { a[get_global_id(0)] *= 2; }"
                         "kernel void shift(global int *a) { a[get_global_id(0)] += 1; }";
    const size_t global = LENGTH, local = GROUP;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel scale = clCreateKernel(program, "scale", NULL);
    cl_kernel shift = clCreateKernel(program, "shift", NULL);
    cl_command_queue moves = new_queue();
    cl_command_queue work = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_mem buffer = new_buffer();
    OK(clSetKernelArg(scale, 0, sizeof buffer, &buffer));
    OK(clSetKernelArg(shift, 0, sizeof buffer, &buffer));
    for (int i = 0; i < count; i++) {
        cl_event written, shifted;
        data[7] = i;
        OK(clEnqueueWriteBuffer(moves, buffer, CL_FALSE, 0, BYTES, data, 0, NULL, &written));
        OK(clEnqueueNDRangeKernel(work, scale, 1, NULL, &global, &local, 1, &written, NULL));
        OK(clEnqueueNDRangeKernel(work, shift, 1, NULL, &global, &local, 0, NULL, &shifted));
        OK(clEnqueueReadBuffer(moves, buffer, CL_TRUE, 0, BYTES / 2, data, 1, &shifted, NULL));
        CHECK(data[7] == 2 * i + 1);
        printf("%" PRIu64 "\n", duration(shifted));
        OK(clReleaseEvent(written));
        OK(clReleaseEvent(shifted));
    }
    OK(clFinish(work));
    OK(clReleaseCommandQueue(work));
}

static void transfers(void)
{
    const size_t origin[] = {0, 0, 0}, region[] = {8, 4, 1};
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    const cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 8};
    cl_command_queue queue = new_queue();
    cl_mem a = new_buffer(), b = new_buffer();
    cl_mem image = clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, NULL, NULL);
    OK(clEnqueueFillBuffer(queue, a, &count, sizeof count, 0, 400, 0, NULL, NULL));
    OK(clEnqueueCopyBuffer(queue, a, b, 0, 0, 200, 0, NULL, NULL));
    int *mapped = clEnqueueMapBuffer(queue, b, CL_TRUE, CL_MAP_READ, 0, 100, 0, NULL, NULL, NULL);
    CHECK(mapped && mapped[3] == count);
    OK(clEnqueueUnmapMemObject(queue, b, mapped, 0, NULL, NULL));
    OK(clEnqueueWriteImage(queue, image, CL_FALSE, origin, region, 0, 0, data, 0, NULL, NULL));
    OK(clEnqueueReadBufferRect(queue, a, CL_TRUE, origin, origin, region, 16, 0, 0, 0, data, 0,
                               NULL, NULL));
    CHECK(clEnqueueCopyBuffer(queue, a, b, 0, 0, 2 * BYTES, 0, NULL, NULL) == CL_INVALID_VALUE);
    cl_command_queue_properties properties;
    OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL));
    CHECK(properties == 0);
}

static void *fill_often(void *queue)
{
    cl_mem buffer = new_buffer();
    for (int i = 0; i < count; i++)
        OK(clEnqueueFillBuffer(queue, buffer, &i, sizeof i, 0, BYTES, 0, NULL, NULL));
    return NULL;
}

/* Several threads share an out-of-order queue. */
static void threads(void)
{
    const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
                                        0};
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, list, NULL);
    pthread_t fillers[NB_THREADS];
    for (int i = 0; i < NB_THREADS; i++)
        CHECK(pthread_create(&fillers[i], NULL, fill_often, queue) == 0);
    for (int i = 0; i < NB_THREADS; i++)
        pthread_join(fillers[i], NULL);
    OK(clFinish(queue));
}

/* Each queue is released while its command waits. The last command never gets to run. */
static void released(void)
{
    for (int i = 0; i <= count; i++) {
        cl_command_queue queue = new_queue();
        cl_event gate = clCreateUserEvent(context, NULL), filled;
        OK(clEnqueueFillBuffer(queue, new_buffer(), &i, sizeof i, 0, BYTES, 1, &gate, &filled));
        OK(clReleaseCommandQueue(queue));
        if (i < count) {
            OK(clSetUserEventStatus(gate, CL_COMPLETE));
            OK(clWaitForEvents(1, &filled));
            OK(clReleaseEvent(filled));
        }
    }
}

/* A fill follows another queue's copy, by way of a marker; with a `count`, of a barrier too. */
static void markers(void)
{
    cl_command_queue first = new_queue(), second = new_queue();
    cl_mem buffer = new_buffer();
    cl_event marker;
    OK(clEnqueueCopyBuffer(first, new_buffer(), buffer, 0, 0, BYTES, 0, NULL, NULL));
    OK(clEnqueueMarkerWithWaitList(first, 0, NULL, &marker));
    if (count)
        OK(clEnqueueBarrierWithWaitList(second, 1, &marker, NULL));
    OK(clEnqueueFillBuffer(second, buffer, &count, sizeof count, 0, BYTES, !count,
                           count ? NULL : &marker, NULL));
    OK(clFinish(first));
    OK(clFinish(second));
}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"pipeline", pipeline},
                 {"transfers", transfers},
                 {"threads", threads},
                 {"markers", markers},
                 {"released", released}};
    cl_platform_id platform;
    CHECK(argc == 3);
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    count = atoi(argv[2]);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0) {
            context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
            cases[i].run();
        }
    return 0;
}
