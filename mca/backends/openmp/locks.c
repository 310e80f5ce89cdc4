/* The counts of the locks' users. */
#include "mca/backends/openmp/locks.h"

#include "base/containers/hash.h"
#include "base/threads/atomic.h"

enum { SLOT_BITS = 10 };

/* Locks share the slot that they hash to. A collision only records a wait that is over at once. */
static struct {
    _Alignas(64) int count;
} users[1 << SLOT_BITS];

int lock_add_users(uint64_t lock, int change)
{
    return pp_add_relaxed(&users[pp_hash_bits(lock, SLOT_BITS)].count, change);
}
