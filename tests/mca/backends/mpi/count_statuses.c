/* Preloaded behind the backend, it writes a byte to the file "statuses" for each status that the
 * backend asks of a request. */
#include <dlfcn.h>
#include <stdio.h>

int PMPI_Request_get_status(void *request, int *is_done, void *status);

__attribute__((visibility("default"))) int PMPI_Request_get_status(void *request, int *is_done,
                                                                   void *status)
{
    static FILE *log;
    if (log || (log = fopen("statuses", "a")))
        fputc('.', log);
    __typeof__(&PMPI_Request_get_status) real = dlsym(RTLD_NEXT, "PMPI_Request_get_status");
    return real(request, is_done, status);
}
