/* Regions, loops and waits. Each member of a team runs a function of ours around the program's. */
#include "mca/backends/gomp/gomp.h"
#include "mca/backends/openmp/constructs.h"

static const region_t *region_of(const team_t *team)
{
    return (const region_t *)((const char *)team - offsetof(region_t, team));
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
    const region_t *region = region_fork(thread, SITE_TEAMS | SITE_AT_ENTRY, (const void *)body, 1);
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

void gomp_begin_wait(fixed_type_t type)
{
    ENTER_THREAD;
    if (type == TYPE_BARRIER)
        subspan_end(&thread->top->work);
    frame_begin_wait(thread->top, backend.types[type]);
}

void gomp_end_wait(void)
{
    ENTER_THREAD;
    frame_end_wait(thread->top);
}
