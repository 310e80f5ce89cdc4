/* Preloaded behind the backend, it makes a rank leave PMPI_Init_thread() LATE_INIT_MS late. */
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided);

__attribute__((visibility("default"))) int PMPI_Init_thread(int *argc, char ***argv, int required,
                                                            int *provided)
{
    __typeof__(&PMPI_Init_thread) real = dlsym(RTLD_NEXT, "PMPI_Init_thread");
    const char *delay = getenv("LATE_INIT_MS");
    int result = real(argc, argv, required, provided);
    usleep(delay ? 1000 * strtoul(delay, NULL, 10) : 0);
    return result;
}
