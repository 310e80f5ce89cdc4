/* Regions, loops and waits. Each member of a team runs a function of ours around the program's. */
#include "mca/backends/gomp/gomp.h"
#include "mca/backends/openmp/constructs.h"

#include <sched.h>

static region_t *region_of(const team_t *team)
{
    return (region_t *)((char *)team - offsetof(region_t, team));
}

team_t *gomp_fork(runtime_t *runtime, body_t *body, void *data, unsigned nb_threads, int work,
                  uint64_t count)
{
    ENTER_THREAD_OR_RETURN(NULL);
    if (!nb_threads)
        nb_threads = (unsigned)GOMP_QUERY(runtime, omp_get_max_threads);
    region_t *region =
        region_fork(thread, SITE_PARALLEL | SITE_AT_ENTRY, (const void *)body, nb_threads);
    region->team =
        (team_t){.body = body, .data = data, .runtime = runtime, .work = work, .count = count};
    return &region->team;
}

/* A worker is still in the last barrier of the region before, as far as we have seen. */
static void begin_member(const team_t *team)
{
    if (pp_unlikely(!this_thread))
        gomp_begin_worker();
    ENTER_THREAD;
    unsigned index = (unsigned)GOMP_QUERY(team->runtime, omp_get_thread_num);
    if (index)
        region_end_member(thread);
    region_begin_member(thread, region_of(team),
                        (unsigned)GOMP_QUERY(team->runtime, omp_get_num_threads), index);
    if (team->work != NO_WORK)
        region_begin_work(thread->top, (unsigned)team->work | SITE_AT_ENTRY,
                          (const void *)team->body, &team->count);
}

static void begin_last_barrier(void)
{
    ENTER_THREAD;
    region_begin_last_barrier(thread->top);
}

void gomp_run_member(void *team)
{
    const team_t *own = team;
    begin_member(own);
    gomp_run_body(own->body, own->data);
    begin_last_barrier();
}

void gomp_join(void)
{
    ENTER_THREAD;
    region_end_member(thread);
    region_join(thread);
}

void gomp_begin_master(team_t *team)
{
    team->program_calls_body = true;
    begin_member(team);
}

bool gomp_end_master(void)
{
    ENTER_THREAD_OR_RETURN(false);
    const frame_t *parent = thread->top->outer;
    if (!parent || !parent->forked.task_class || !parent->forked.team.program_calls_body)
        return false;
    region_begin_last_barrier(thread->top);
    return true;
}

static void begin_team(body_t *body)
{
    ENTER_THREAD;
    region_t *region = region_fork(thread, SITE_TEAMS | SITE_AT_ENTRY, (const void *)body, 1);
    region_begin_member(thread, region, 1, 0);
}

void gomp_run_team(void *league)
{
    const team_t *own = league;
    begin_team(own->body);
    gomp_run_body(own->body, own->data);
    gomp_join();
}

void gomp_begin_work(unsigned site_kind, const void *address, const uint64_t *count)
{
    ENTER_THREAD;
    region_begin_work(thread->top, site_kind, address, count);
}

void gomp_end_work(void)
{
    ENTER_THREAD;
    subspan_end(&thread->top->work);
}

void gomp_begin_single(const void *address)
{
    ENTER_THREAD;
    region_begin_single(thread->top, SITE_SINGLE, address);
}

/* The first member to call the runtime runs the construct, and the others wait in that call. Their
 * waits must be recorded before it, so we choose the first, and hold the others back until the
 * runtime has taken it as such. */
void *gomp_start_copy(void *(*start)(void), call_t call)
{
    member_t *member = &this_thread->top->member;
    if (this_thread->top->key || !member->region)
        return start();
    team_t *team = &member->region->team;
    uint32_t number = member->nb_copies++;
    bool is_first = __sync_bool_compare_and_swap(&team->nb_copies_claimed, number, number + 1);
    if (!is_first) {
        gomp_begin_wait(TYPE_BARRIER, call);
        while (pp_load_acquire(&team->nb_copies_entered) == number)
            sched_yield();
    }
    void *data = start();
    if (is_first) {
        pp_store_release(&team->nb_copies_entered, number + 1); /* to the loop above */
        gomp_begin_single(call.back);
    } else {
        gomp_end_wait();
    }
    return data;
}

void gomp_begin_wait(fixed_type_t type, call_t call)
{
    ENTER_THREAD;
    if (type == TYPE_BARRIER)
        region_begin_barrier(thread->top, call);
    else
        frame_await_tasks(thread->top, type, frame_site(thread->top, call));
}

void gomp_end_wait(void)
{
    ENTER_THREAD;
    frame_end_wait(thread->top);
}

void gomp_begin_lock_wait(fixed_type_t type, uintptr_t lock, call_t call)
{
    ENTER_THREAD;
    lock_begin_wait(thread, type, lock, call);
}

void gomp_end_lock_wait(uintptr_t lock)
{
    ENTER_THREAD;
    lock_end_wait(thread, lock);
    lock_note_holder(lock);
}

uintptr_t gomp_ordered_lock(void)
{
    const member_t *member = &this_thread->top->member;
    return member->team_size > 1 ? (uintptr_t)member->region : 0;
}
