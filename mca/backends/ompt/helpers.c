/* Recognises the thread that leads libomp's hidden helpers, which run `target nowait` tasks. The
 * runtime announces it like one of the program's, but no code of the program is on its stack. */
#include "base/symbols/objects.h"
#include "mca/backends/ompt/tool.h"
#include "mca/backends/openmp/backend.h"

#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

typedef struct {
    bool has_library, has_program; /* a frame of the C library; of any other caller */
} callers_t;

static bool is_in_c_library(const void *address)
{
    segment_t segment;
    const char *file = segment_find(address, &segment) ? basename(segment.module.path) : "";
    return strncmp(file, "libc.so", 7) == 0 || strncmp(file, "libpthread.so", 13) == 0;
}

static _Unwind_Reason_Code classify_frame(struct _Unwind_Context *context, void *argument)
{
    callers_t *callers = argument;
    const void *address = (const void *)_Unwind_GetIP(context);
    if (site_is_unknown(address))
        return _URC_NO_REASON;
    callers->has_program = !is_in_c_library(address);
    callers->has_library |= !callers->has_program;
    return callers->has_program ? _URC_END_OF_STACK : _URC_NO_REASON;
}

bool helpers_are_led_by_caller(void)
{
    callers_t callers = {false, false};
    if (syscall(SYS_gettid) != getpid())
        _Unwind_Backtrace(classify_frame, &callers);
    return callers.has_library && !callers.has_program;
}
