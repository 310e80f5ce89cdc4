/* A thread owns its own stream, one that it binds, and one that it opens and then writes to, unless
 * it opens several. A stream can have one owner after another. If another thread uses it while its
 * owner is alive and has not got it bound, the host is handing it around, and it is nobody's. */
#include "parsec_prof/stream/owner.h"

#include "base/containers/hash.h"
#include "parsec_prof/host/lock.h"
#include "parsec_prof/program.h"
#include "parsec_prof/stream/stream.h"

#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LOCK_WAIT_MS = 1000 }; /* the caller may be a signal handler */

static PP_THREAD_LOCAL struct {
    int id;
    unsigned nb_owned; /* or more, if other threads have closed some */
    bool is_exiting;
    parsec_prof_stream_t *last_opened;
} this_thread;

static struct {
    pid_t process;
    pthread_key_t exit_key;
    bool has_exit_key;
    bool has_met_main; /* a stream's life has been dated from the program's start */
} owners;

int pp_thread_id(void)
{
    if (!this_thread.id)
        this_thread.id = (int)syscall(SYS_gettid);
    return this_thread.id;
}

bool pp_is_main_thread(void)
{
    return pp_thread_id() == getpid();
}

/* A child that was made without the fork handlers has neither the log nor our threads. */
static bool is_in_trace(const parsec_prof_stream_t *stream)
{
    return pp_stream_is_declared(stream) && stream->owner.trace == pp_writer->serial &&
           owners.process == getpid();
}

/* Returns a text such as "0-3,8", which lasts while PP_LOCK_DEFINITIONS is held. */
static const char *list_cpus(const cpu_set_t *cpus)
{
    static char list[sizeof "1023," * CPU_SETSIZE];
    char *end = list;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, cpus))
            continue;
        bool follows = cpu > 0 && CPU_ISSET(cpu - 1, cpus);
        if (!follows || !CPU_ISSET(cpu + 1, cpus))
            end += snprintf(end, sizeof "-1023", "%c%d", follows ? '-' : ',', cpu);
    }
    return list + 1;
}

static void log_binding(parsec_prof_stream_t *stream)
{
    cpu_set_t cpus;
    if (sched_getaffinity(stream->owner.tid, sizeof cpus, &cpus) != 0)
        return;
    const char *list = list_cpus(&cpus);
    uint64_t binding = pp_hash_text(list);
    if (binding != stream->owner.binding)
        pp_writer_log(pp_writer,
                      &(pp_meta_t){PP_META_INFORMATION, {stream->number}, {"cpus", list}});
    stream->owner.binding = binding;
}

static void log_life(const parsec_prof_stream_t *stream, uint64_t begin, uint64_t end)
{
    pp_meta_t meta = {PP_META_THREAD, {stream->number}, {NULL}};
    meta.numbers[PP_THREAD_BEGIN] = (int64_t)begin;
    meta.numbers[PP_THREAD_END] = (int64_t)end;
    meta.numbers[PP_THREAD_FLAGS] = begin && stream->owner.is_main ? PP_THREAD_FLAG_MAIN : 0;
    pp_writer_log(pp_writer, &meta);
}

static void announce(parsec_prof_stream_t *stream)
{
    pp_owner_t *owner = &stream->owner;
    if (!owner->tid || !pp_stream_is_declared(stream) || owners.process != getpid())
        return;
    const pp_cpu_reading_t *start =
        owner->is_main && !owners.has_met_main ? pp_program_start() : NULL;
    owners.has_met_main |= start != NULL;
    if (start)
        owner->begin = start->time;
    else if (owner->begin < pp_writer->start)
        owner->begin = pp_writer->start;
    owner->trace = pp_writer->serial;
    log_life(stream, owner->begin, 0);
    log_binding(stream);
    pp_scheduling_begin(stream, start);
}

void pp_owner_declared(parsec_prof_stream_t *stream)
{
    stream->owner.binding = 0;
    announce(stream);
}

void pp_owner_opened(parsec_prof_stream_t *stream)
{
    parsec_prof_stream_t *earlier = this_thread.last_opened;
    if (stream->flags & PARSEC_PROF_STREAM_SUPPLIED_TIME ||
        stream->role == PARSEC_PROF_STREAM_DEVICE) {
        pp_store_relaxed(&stream->owner.is_shared, true);
        return;
    }
    stream->owner.begin = pp_monotonic();
    this_thread.last_opened = stream;
    if (earlier && earlier != stream && earlier->is_open)
        pp_store_relaxed(&earlier->owner.opener, 0);
    else
        pp_store_relaxed(&stream->owner.opener, pp_thread_id());
}

static void disown(pp_owner_t *owner)
{
    this_thread.nb_owned -= owner->tid == pp_thread_id();
    owner->begin = owner->trace = 0;
    pp_store_relaxed(&owner->is_bound, false);
    pp_store_relaxed(&owner->tid, 0);
}

void pp_owner_release(parsec_prof_stream_t *stream)
{
    if (!stream->owner.tid)
        return;
    if (is_in_trace(stream)) {
        log_binding(stream);
        pp_scheduling_end(stream);
        log_life(stream, stream->owner.begin, pp_monotonic());
    }
    disown(&stream->owner);
}

/* It lets a round of destructors pass, as those of a host may still record and close streams. */
static void release_at_exit(void *value)
{
    if (this_thread.nb_owned == 0)
        return;
    if (!this_thread.is_exiting) {
        this_thread.is_exiting = true;
        pthread_setspecific(owners.exit_key, value);
        return;
    }
    pp_lock(PP_LOCK_DEFINITIONS);
    for (parsec_prof_stream_t *stream = pp_all_streams; stream && this_thread.nb_owned > 0;
         stream = stream->next)
        if (stream->owner.tid == pp_thread_id())
            pp_owner_release(stream);
    pp_unlock(PP_LOCK_DEFINITIONS);
}

static void become_owner(parsec_prof_stream_t *stream)
{
    pp_owner_t *owner = &stream->owner;
    if (!pp_load_relaxed(&owners.has_exit_key) ||
        pthread_setspecific(owners.exit_key, &owners) != 0)
        return;
    this_thread.nb_owned++;
    if (owner->opener != pp_thread_id() || !owner->begin)
        owner->begin = pp_monotonic();
    owner->is_main = pp_is_main_thread();
    pp_store_relaxed(&owner->opener, pp_thread_id());
    pp_store_relaxed(&owner->tid, pp_thread_id());
    announce(stream);
}

static void share(parsec_prof_stream_t *stream)
{
    if (is_in_trace(stream))
        log_life(stream, 0, 0);
    disown(&stream->owner);
    pp_store_relaxed(&stream->owner.is_shared, true);
}

/* Returns whether the calling thread is the owner afterwards. */
static bool use(parsec_prof_stream_t *stream, bool may_own)
{
    pp_owner_t *owner = &stream->owner;
    int tid = pp_load_relaxed(&owner->tid);
    if (tid == pp_thread_id())
        return true;
    if (pp_load_relaxed(&owner->is_shared) || (tid ? pp_load_relaxed(&owner->is_bound) : !may_own))
        return false;
    PP_KEEP_ERRNO;
    if (pp_lock_held() || !pp_lock_within(PP_LOCK_DEFINITIONS, LOCK_WAIT_MS))
        return false;
    if (owner->tid && owner->tid != pp_thread_id())
        share(stream);
    else if (!owner->tid && may_own && stream->is_open && !owner->is_shared)
        become_owner(stream);
    bool is_owner = owner->tid == pp_thread_id();
    pp_unlock(PP_LOCK_DEFINITIONS);
    return is_owner;
}

void pp_owner_claim(parsec_prof_stream_t *stream)
{
    if (stream && use(stream, true))
        pp_store_relaxed(&stream->owner.is_bound, true);
}

void pp_owner_writes(parsec_prof_stream_t *stream)
{
    if (stream == pp_bound_stream)
        pp_owner_claim(stream);
    else
        use(stream, pp_load_relaxed(&stream->owner.opener) == pp_thread_id());
}

void pp_owner_unbinds(parsec_prof_stream_t *stream)
{
    if (stream && pp_load_relaxed(&stream->owner.tid) == pp_thread_id())
        pp_store_relaxed(&stream->owner.is_bound, false);
}

void pp_owner_leaves(parsec_prof_stream_t *stream)
{
    if (!stream || pp_lock_held())
        return;
    pp_lock(PP_LOCK_DEFINITIONS);
    if (stream->owner.tid == pp_thread_id()) {
        pp_owner_release(stream);
        pp_store_relaxed(&stream->limit, 0); /* so that a later event of the thread is noticed */
    }
    pp_unlock(PP_LOCK_DEFINITIONS);
}

void pp_owners_finish(void)
{
    for (parsec_prof_stream_t *stream = pp_all_streams; stream; stream = stream->next)
        if (stream->owner.tid && is_in_trace(stream))
            log_binding(stream);
    pp_scheduling_end(NULL);
}

void pp_owners_forget(void)
{
    int parent = this_thread.id;
    this_thread.id = owners.process = getpid();
    owners.has_met_main = false;
    for (parsec_prof_stream_t *stream = pp_all_streams; stream; stream = stream->next) {
        pp_owner_t *owner = &stream->owner;
        owner->tid = parent && owner->tid == parent ? this_thread.id : 0;
        owner->opener = parent && owner->opener == parent ? this_thread.id : 0;
        owner->is_main = owner->tid != 0;
        owner->begin = owner->trace = 0;
    }
}

/* A key that is made this early is among the first 32, whose values need no allocation. */
__attribute__((constructor(102))) static void at_load(void)
{
    owners.process = getpid();
    owners.has_exit_key = pthread_key_create(&owners.exit_key, release_at_exit) == 0;
}

/* A plug-in that has the static library in it may be unloaded before its threads end. */
__attribute__((destructor(101))) static void at_unload(void)
{
    if (pp_exchange_acq_rel(&owners.has_exit_key, false))
        pthread_key_delete(owners.exit_key);
}
