/* Stands in front of the two functions of libomp that take `depend` lists. Each must end in a jump:
 * the runtime reports its return address. */
#include "contrib/ompt/entries.h"

#include "contrib/ompt/tool.h"
#include "contrib/support/wrapped.h"
#include "parsec_prof/util/atomic.h"

#include <parsec_prof.h>

typedef int32_t create_t(void *place, int32_t thread, void *task, int32_t count,
                         entry_dependence_t *list, int32_t other_count, entry_dependence_t *others);
typedef void wait_t(void *place, int32_t thread, int32_t count, entry_dependence_t *list,
                    int32_t other_count, entry_dependence_t *others);

PARSEC_PROF_API create_t __kmpc_omp_task_with_deps;
PARSEC_PROF_API wait_t __kmpc_omp_wait_deps;

PP_THREAD_LOCAL entry_list_t entry_list;

static create_t *real_create;
static wait_t *real_wait;

__attribute__((cold, noinline)) void entries_start(void)
{
    pp_poke(&real_create, (create_t *)pp_wrapped_function("__kmpc_omp_task_with_deps", ""));
    pp_poke(&real_wait, (wait_t *)pp_wrapped_function("__kmpc_omp_wait_deps", ""));
}

/* No compiler is known to fill the second list, so it is left to the runtime's callback. */
int32_t __kmpc_omp_task_with_deps(void *place, int32_t thread, void *task, int32_t count,
                                  entry_dependence_t *list, int32_t other_count,
                                  entry_dependence_t *others)
{
    if (pp_unlikely(!pp_peek(&real_create)))
        entries_start();
    create_t *real = pp_peek(&real_create);
    entry_list = (entry_list_t){list, (uint32_t)count, count >= 0 && !other_count};
    return real(place, thread, task, count, list, other_count, others);
}

/* When libomp 14 lists the dependences of an if(0) task for a tool, it writes each `mutexinoutset`
 * past the end of the list. Waiting as `inout` is as safe for the program. */
void __kmpc_omp_wait_deps(void *place, int32_t thread, int32_t count, entry_dependence_t *list,
                          int32_t other_count, entry_dependence_t *others)
{
    if (pp_unlikely(!pp_peek(&real_wait)))
        entries_start();
    for (int32_t i = 0; tool.is_started && i < count; i++)
        if (list[i].mutex) {
            list[i].in = list[i].out = true;
            list[i].mutex = false;
        }
    wait_t *real = pp_peek(&real_wait);
    /* The runtime does not report a wait for nothing. */
    entry_list = (entry_list_t){list, (uint32_t)count, count > 0 && !other_count};
    real(place, thread, count, list, other_count, others);
}
