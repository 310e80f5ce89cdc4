/* The way on to OpenCL itself: the loader that the program uses, or the next layer. */
#ifndef PP_BACKENDS_OPENCL_DRIVER_H
#define PP_BACKENDS_OPENCL_DRIVER_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS

#pragma GCC visibility push(default) /* for the functions that we define in OpenCL's place */
#include <CL/cl_icd.h>
#pragma GCC visibility pop

#include <stddef.h>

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

/* From now on, calls go to this table of `count` functions. */
void driver_use(void *const *table, size_t count);

#endif
