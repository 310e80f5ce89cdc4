/* Tells whether a thread will have to wait for a lock, and for whom. Most locks are free when they
 * are asked for, and those leave nothing in the trace. */
#include "mca/backends/openmp/constructs.h"

#include "base/containers/hash.h"

enum { BUCKET_BITS = 10, NB_COUNTS = 3, VALUE_BITS = 21, VALUE_MASK = (1 << VALUE_BITS) - 1 };

/* Each word has a lock's tag above a value, and is free if the value is 0. The accesses are
 * relaxed, as the words guard no other data. */
typedef struct {
    _Alignas(64) uint64_t holder; /* the stream that took the lock last, plus one */
    uint64_t counts[NB_COUNTS];   /* how many threads hold or want the lock */
} bucket_t;

static bucket_t buckets[1 << BUCKET_BITS];

static inline bucket_t *bucket_of(uintptr_t lock)
{
    return &buckets[pp_hash_bits(lock, BUCKET_BITS)];
}

static inline uint64_t tag_of(uintptr_t lock)
{
    return (uint64_t)lock << VALUE_BITS;
}

static inline bool is_about(uint64_t word, uintptr_t lock)
{
    return (word ^ tag_of(lock)) - 1 < VALUE_MASK;
}

static inline bool replace(uint64_t *word, uint64_t seen, uint64_t wanted)
{
    return __atomic_compare_exchange_n(word, &seen, wanted, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
}

/* ---- The threads that hold or want a lock ---- */

/* A lock that finds its bucket full is not counted, and passes for free. */
bool lock_add_user(uintptr_t lock)
{
    uint64_t *counts = bucket_of(lock)->counts;
    for (;;) {
        uint64_t *vacant = NULL, *own = NULL, seen = 0;
        for (size_t i = 0; i < NB_COUNTS && !own; i++) {
            seen = pp_load_relaxed(&counts[i]);
            if (!seen && !vacant)
                vacant = &counts[i];
            else if (is_about(seen, lock))
                own = &counts[i];
        }
        if (own ? replace(own, seen, seen + 1) : !vacant || replace(vacant, 0, tag_of(lock) + 1))
            return own;
    }
}

void lock_remove_user(uintptr_t lock)
{
    uint64_t *counts = bucket_of(lock)->counts;
    for (size_t i = 0; i < NB_COUNTS; i++)
        for (uint64_t seen; is_about(seen = pp_load_relaxed(&counts[i]), lock);)
            if (replace(&counts[i], seen, (seen & VALUE_MASK) == 1 ? 0 : seen - 1))
                return;
}

/* ---- Holders and waits ---- */

/* It is set only on a thread that is not being recorded yet. */
static PP_THREAD_LOCAL volatile bool has_taken_lock;

/* A thread that takes one lock again and again only reads the bucket. */
void lock_note_holder(uintptr_t lock)
{
    uint64_t word = tag_of(lock);
    if (pp_likely(this_thread))
        word += (uint64_t)(this_thread->stream_id + 1);
    else
        has_taken_lock = true;
    uint64_t *holder = &bucket_of(lock)->holder;
    if (pp_load_relaxed(holder) != word)
        pp_store_relaxed(holder, word);
}

/* Returns `otherwise` if another lock has taken the word since. */
static int32_t holder_of(uintptr_t lock, int32_t otherwise)
{
    uint64_t word = pp_load_relaxed(&bucket_of(lock)->holder);
    return is_about(word, lock) ? (int32_t)(word & VALUE_MASK) - 1 : otherwise;
}

static bool allocator_takes_locks;

/* The block is too large for the cache that an allocator may keep for each thread. */
void locks_inspect_allocator(void)
{
    has_taken_lock = false;
    void *volatile block = malloc((size_t)1 << 16);
    free(block);
    allocator_takes_locks = has_taken_lock;
}

/* Naming a site allocates memory, which could deadlock inside an allocator that takes OpenMP's
 * locks. An ordered section that this thread was in last waits for some other's turn. */
void lock_begin_wait(thread_t *thread, fixed_type_t type, uintptr_t lock, call_t call)
{
    lock_wait_t *wait = &thread->lock_wait;
    wait->site = allocator_takes_locks ? 0 : frame_site(thread->top, call);
    wait->holder = holder_of(lock, -1);
    if (type == TYPE_ORDERED && wait->holder == thread->stream_id)
        wait->holder = -1;
    frame_begin_wait(thread->top, backend.types[type], wait);
}

void lock_end_wait(thread_t *thread, uintptr_t lock)
{
    lock_wait_t *wait = &thread->lock_wait;
    wait->holder = holder_of(lock, wait->holder);
    if (wait->holder == thread->stream_id)
        wait->holder = -1;
    frame_end_wait_with(thread->top, wait);
}
