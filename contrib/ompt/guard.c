/* Keeps libomp 14 from corrupting its heap. When it lists the dependences of an if(0) task for a
 * tool, it writes each `mutexinoutset` past the end of the list. Waiting as `inout` is as safe for
 * the program. The call must stay a jump: the runtime reports its return address. */
#include "contrib/ompt/tool.h"
#include "contrib/support/wrapped.h"
#include "parsec_prof/util/atomic.h"

#include <parsec_prof.h>

/* As compilers pass it. */
typedef struct {
    intptr_t address;
    size_t length;
    bool in : 1, out : 1, mutex : 1;
} dependence_t;

typedef void wait_t(void *place, int32_t thread, int32_t count, dependence_t *list,
                    int32_t other_count, dependence_t *others);

PARSEC_PROF_API wait_t __kmpc_omp_wait_deps;

static wait_t *real_wait;

void guard_start(void)
{
    pp_poke(&real_wait, (wait_t *)pp_wrapped_function("__kmpc_omp_wait_deps", ""));
}

void __kmpc_omp_wait_deps(void *place, int32_t thread, int32_t count, dependence_t *list,
                          int32_t other_count, dependence_t *others)
{
    if (!pp_peek(&real_wait))
        guard_start();
    for (int32_t i = 0; tool.is_started && i < count; i++)
        if (list[i].mutex) {
            list[i].in = list[i].out = true;
            list[i].mutex = false;
        }
    pp_peek (&real_wait)(place, thread, count, list, other_count, others);
}
