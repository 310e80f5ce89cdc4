/* OpenCL programs for the first device. The kernel has one work-item, so that a device which is the
 * CPU has a core left for the copies. */
#define CL_TARGET_OPENCL_VERSION 200
#include "twins.h"

#include <CL/cl.h>
#include <stdlib.h>

enum { BATCHES = 30, BYTES = 128 << 20 };

static const char *source = "kernel void iterate(global float *x)"
                            "{ float y = *x; for (int i = 0; i < 20000000; i++) y = y * y - 1.5f;"
                            "  *x = y; }";

static cl_context context;
static cl_command_queue queues[2];
static cl_kernel kernel;
static cl_int status;

static void check(const char *call)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "%s failed with %d\n", call, status);
    exit(1);
}

static void set_up(void)
{
    cl_platform_id platform;
    cl_device_id device;
    status = clGetPlatformIDs(1, &platform, NULL);
    check("clGetPlatformIDs");
    status = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    check("clGetDeviceIDs");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check("clCreateContext");
    for (int i = 0; i < 2; i++) {
        queues[i] = clCreateCommandQueueWithProperties(context, device, NULL, &status);
        check("clCreateCommandQueueWithProperties");
    }
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    status = clBuildProgram(program, 1, &device, "", NULL, NULL);
    check("clBuildProgram");
    kernel = clCreateKernel(program, "iterate", NULL);
    cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(float), &(float){0}, NULL);
    status = clSetKernelArg(kernel, 0, sizeof(cl_mem), &x);
    check("clSetKernelArg");
}

static void launch(void)
{
    status = clEnqueueNDRangeKernel(queues[0], kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
    check("clEnqueueNDRangeKernel");
    clFlush(queues[0]);
}

/* The twin prepares the next batch while the kernel runs. */
static void slow_host(bool is_repaired)
{
    set_up();
    for (int batch = 0; batch < BATCHES; batch++) {
        nap(is_repaired && batch ? 0 : 20);
        launch();
        nap(is_repaired && batch < BATCHES - 1 ? 20 : 0);
        clFinish(queues[0]);
    }
}

/* The twin has a second queue for them. */
static void copies(bool is_repaired)
{
    set_up();
    char *data = calloc(BYTES, 1);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
    for (int batch = 0; batch < BATCHES; batch++) {
        status = clEnqueueWriteBuffer(queues[is_repaired], buffer, CL_FALSE, 0, BYTES, data, 0,
                                      NULL, NULL);
        check("clEnqueueWriteBuffer");
        launch();
    }
    clFinish(queues[1]);
    clFinish(queues[0]);
    free(data);
}

int main(int argc, char **argv)
{
    static const twin_t twins[] = {{"slow_host", slow_host}, {"copies", copies}};
    return run_twin(twins, sizeof twins / sizeof *twins, argc, argv);
}
