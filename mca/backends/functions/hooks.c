/* The two functions that -finstrument-functions makes a program call. */
#include "mca/backends/functions/stack.h"
#include "mca/backends/functions/table.h"
#include "parsec_prof/hooks/shared.h"

#include <parsec_prof/region.h>

#define THIS_CALL(function, site)                                                                  \
    (uintptr_t)(function), (site), __builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa()
#define OUT_OF_LINE __attribute__((noinline)) static

PARSEC_PROF_API void __cyg_profile_func_enter(void *function, void *site);
PARSEC_PROF_API void __cyg_profile_func_exit(void *function, void *site);

/* A throttled call needs no frame, unless its exit would be taken for that of the top one. */
static inline bool may_lack_frame(uintptr_t function)
{
    return stack.top->call.function != function;
}

/* `entry` is the table's. */
static inline void push(const call_t *call, int entry)
{
    int region = entry & ~FUNCTION_COUNTED;
    if (pp_unlikely(!may_lack_frame(call->function))) {
        parsec_prof_region_push(region);
    } else if (pp_unlikely(!parsec_prof_region_push_scope(region))) {
        if (entry == region)
            table_mark_counted(call->function);
        return;
    }
    *++stack.top = (frame_t){*call, region};
}

static int entry_of(uintptr_t function)
{
    int region = table_find(function);
    if (region != FUNCTION_NEW)
        return region;
    if (table_is_full())
        PP_MISSED_ONCE("Some functions were not recorded, as too many others had run before.");
    else if ((region = names_define((const void *)function)) != FUNCTION_NEW)
        table_put(function, region);
    return region;
}

/* A signal handler, with all that it calls, is not recorded: naming a function allocates memory,
 * and the signal may have interrupted malloc(). */
OUT_OF_LINE void enter_slowly(uintptr_t function, const void *site, const void *from, uintptr_t sp)
{
    const call_t call = {function, site, from, sp};
    bool is_handler = machine_is_handler(site);
    if (is_handler)
        names_note_handler((const void *)function);
    if (stack.busy && !stack_has_escaped(&call))
        return;
    stack_set_busy(sp);
    stack.handler = is_handler ? function : 0;
    if (stack.handler)
        return;
    names_report_handlers(true);
    int entry = entry_of(function);
    if (entry > 0 && stack_prepare(&call))
        push(&call, entry);
    stack_set_busy(0);
}

OUT_OF_LINE void enter(uintptr_t function, const void *site, const void *from, uintptr_t sp,
                       int entry)
{
    const call_t call = {function, site, from, sp};
    if (!parsec_prof_regions_are_on())
        return;
    if (pp_likely(!stack.busy)) {
        stack_set_busy(sp);
        bool is_usual = entry > 0 && stack.top < stack.limit && stack_top_made(&call);
        if (pp_likely(is_usual))
            push(&call, entry);
        stack_set_busy(0);
        if (pp_likely(is_usual))
            return;
    }
    enter_slowly(function, site, from, sp);
}

OUT_OF_LINE void leave_slowly(uintptr_t function, const void *site, const void *from, uintptr_t sp)
{
    const call_t call = {function, site, from, sp};
    if (stack.busy && function == stack.handler) {
        stack.handler = 0;
        stack_set_busy(0);
    } else if ((!stack.busy || stack_has_escaped(&call)) && table_find(function) > 0) {
        stack_set_busy(sp);
        stack.handler = 0;
        stack_leave(&call);
        stack_set_busy(0);
    }
}

/* True for most exits of the top frame's function that end that very call. */
static inline bool ends_top(const call_t *call, const frame_t *top)
{
    if (top->call.sp == call->sp)
        return true;
    return stack_is_own(call->sp) && stack_is_own(top->call.sp) &&
           (top->call.sp > call->sp || (call_is_tail(call) && top[-1].call.sp >= call->sp));
}

OUT_OF_LINE void leave(uintptr_t function, const void *site, const void *from, uintptr_t sp)
{
    const call_t call = {function, site, from, sp};
    frame_t *top = stack.top;
    if (pp_unlikely(stack.busy || top->call.function != function || !ends_top(&call, top))) {
        leave_slowly(function, site, from, sp);
        return;
    }
    stack_set_busy(sp);
    stack.top = top - 1;
    parsec_prof_region_pop(top->region);
    stack_set_busy(0);
}

static inline bool is_frameless(uintptr_t function, int entry)
{
    return entry > FUNCTION_COUNTED && pp_likely(!stack.busy && may_lack_frame(function));
}

void __cyg_profile_func_enter(void *function, void *site)
{
    int entry = table_find((uintptr_t)function);
    if (pp_likely(entry == FUNCTION_IGNORED))
        return;
    if (pp_unlikely(!is_frameless((uintptr_t)function, entry) ||
                    !parsec_prof_scope_counts_(entry - FUNCTION_COUNTED,
                                               pp_load_relaxed(&parsec_prof_regions_on))))
        enter(THIS_CALL(function, site), entry);
}

void __cyg_profile_func_exit(void *function, void *site)
{
    int entry = table_find((uintptr_t)function);
    if (pp_unlikely(entry != FUNCTION_IGNORED) &&
        pp_unlikely(!is_frameless((uintptr_t)function, entry)))
        leave(THIS_CALL(function, site));
}
