/* With PLUGIN defined, a library whose function of that name runs tasks. Without, a program that
 * loads, calls and unloads libraries in turn, and prints where each function was.
 * Usage: plugins [LIBRARY FUNCTION COUNT]... */
#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef PLUGIN
static int done;

void PLUGIN(long count)
{
#pragma omp parallel
#pragma omp master
    for (long i = 0; i < count; i++) {
#pragma omp task
        __atomic_fetch_add(&done, 1, __ATOMIC_RELAXED);
    }
}
#else
int main(int argc, char **argv)
{
#pragma omp parallel
    omp_set_dynamic(0);
    for (int i = 1; i + 2 < argc; i += 3) {
        void *library = dlopen(argv[i], RTLD_NOW);
        void *function = library ? dlsym(library, argv[i + 1]) : NULL;
        if (!function)
            return 1;
        ((void (*)(long))function)(strtol(argv[i + 2], NULL, 10));
        printf("%p\n", function);
        dlclose(library);
    }
    return 0;
}
#endif
