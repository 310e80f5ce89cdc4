/* The hooks of dependencies and spawns. */
#include "parsec_prof/hooks/modules.h"
#include "parsec_prof/stream/fast.h"

__attribute__((noinline)) static void link_general(unsigned hook, parsec_prof_span_t from,
                                                   int from_rank, parsec_prof_span_t to,
                                                   int to_rank, uint64_t bytes)
{
    unsigned when = hook & PARSEC_PROF_SAME_TIME;
    hook ^= when;
    if (hook != PARSEC_PROF_HOOK_DEPENDENCY && hook != PARSEC_PROF_HOOK_SPAWN)
        return;
    if (pp_modules_want(hook))
        pp_modules_call(&(parsec_prof_hook_event_t){.hook = hook,
                                                    .from = from,
                                                    .from_rank = from_rank,
                                                    .to = to,
                                                    .to_rank = to_rank,
                                                    .bytes = bytes});
    if (pp_profiler_wants(hook))
        parsec_prof_link(NULL,
                         when | (hook == PARSEC_PROF_HOOK_SPAWN ? PARSEC_PROF_LINK_SPAWN
                                                                : PARSEC_PROF_LINK_DEPENDENCY),
                         from, from_rank, to, to_rank, bytes);
}

/* Whether task_profiler wants all of these hooks, and no other module any. */
static inline bool is_only_recorded(uint64_t hooks)
{
    /* Relaxed: the masks guard no other data. */
    return !((~atomic_load_explicit(&pp_profiler_hooks, memory_order_relaxed) |
              atomic_load_explicit(&pp_module_hooks, memory_order_relaxed)) &
             hooks);
}

/* Whether a link of no size within the rank needs nothing but its record. */
static inline bool is_plain(unsigned hook, parsec_prof_span_t from, parsec_prof_span_t to)
{
    return pp_likely(is_only_recorded(PARSEC_PROF_HOOK_BIT(hook))) &&
           pp_likely(pp_type_state(from.type)) && pp_likely(pp_type_state(to.type));
}

__attribute__((noinline)) static void spawn(parsec_prof_span_t from, parsec_prof_span_t to)
{
    const unsigned hook = PARSEC_PROF_HOOK_SPAWN;
    if (!is_plain(hook, from, to) || !pp_spawn_quickly(pp_bound_stream, from, to, true))
        link_general(hook, from, PARSEC_PROF_THIS_RANK, to, PARSEC_PROF_THIS_RANK, 0);
}

__attribute__((noinline)) static void depend(unsigned hook, parsec_prof_span_t from,
                                             parsec_prof_span_t to)
{
    if (!is_plain(PARSEC_PROF_HOOK_DEPENDENCY, from, to) ||
        !pp_depend_quickly(pp_bound_stream, from, to, !(hook & PARSEC_PROF_SAME_TIME)))
        link_general(hook, from, PARSEC_PROF_THIS_RANK, to, PARSEC_PROF_THIS_RANK, 0);
}

PP_OPAQUE void parsec_prof_pins_link(unsigned hook, parsec_prof_span_t from, int from_rank,
                                     parsec_prof_span_t to, int to_rank, uint64_t bytes)
{
    bool is_short =
        from_rank == PARSEC_PROF_THIS_RANK && to_rank == PARSEC_PROF_THIS_RANK && bytes == 0;
    if (is_short && hook == PARSEC_PROF_HOOK_SPAWN)
        spawn(from, to);
    else if (is_short && (hook & ~PARSEC_PROF_SAME_TIME) == PARSEC_PROF_HOOK_DEPENDENCY)
        depend(hook, from, to);
    else
        link_general(hook, from, from_rank, to, to_rank, bytes);
}

/* The spawn link tells when the task was created, so the others need no time of their own. */
__attribute__((noinline)) static void spawn_link_by_link(const parsec_prof_span_t *parent,
                                                         parsec_prof_span_t child,
                                                         const parsec_prof_span_t *before,
                                                         size_t count)
{
    bool has_spawn = parsec_prof_pins_wants(PARSEC_PROF_HOOK_SPAWN);
    if (has_spawn && parent)
        spawn(*parent, child);
    for (size_t i = 0; i < count; i++)
        depend(PARSEC_PROF_HOOK_DEPENDENCY | (has_spawn ? PARSEC_PROF_SAME_TIME : 0), before[i],
               child);
}

PP_OPAQUE void parsec_prof_pins_spawn_after(const parsec_prof_span_t *parent,
                                            parsec_prof_span_t child,
                                            const parsec_prof_span_t *before, size_t count)
{
    if (pp_unlikely(!parent) || pp_unlikely(!parent->type) ||
        pp_unlikely(!is_only_recorded(PARSEC_PROF_HOOK_BIT(PARSEC_PROF_HOOK_SPAWN) |
                                      PARSEC_PROF_HOOK_BIT(PARSEC_PROF_HOOK_DEPENDENCY))) ||
        pp_unlikely(!pp_spawn_after_quickly(pp_bound_stream, parent, child, before, count, true)))
        spawn_link_by_link(parent, child, before, count);
}
