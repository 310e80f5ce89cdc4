/* Finds the program's own frame above a wrapper. Fortran's bindings and other PMPI tools come in
 * between, and the unwinder takes microseconds to get past them. So it is asked once for each
 * return address in such code, and from then on we know where that frame keeps the next address.
 * A frame whose size varies yields an address that we have not seen, which brings the unwinder
 * back. */
#include "mca/backends/mpi/wrapper.h"

#include "base/containers/hash.h"
#include "base/symbols/objects.h"
#include "mca/backends/common/call_sites.h"

#include <dlfcn.h>
#include <unwind.h>

enum { SLOT_BITS = 15, NB_SLOTS = 1 << SLOT_BITS, MAX_DEPTH = 16, MAX_FRAME_SIZE = 4096 };

/* The layout of a frame that only passes a call on is its size, with the offset of its return
 * address in the high half. These two values are no layouts. */
enum { PROGRAM_FRAME = 0, IRREGULAR_FRAME = 1 };

typedef struct {
    const void *back; /* NULL while the slot is free */
    uint32_t layout;
} slot_t;

static struct {
    slot_t slots[NB_SLOTS];
    size_t count;
} frames;

PP_THREAD_LOCAL mpi_caller_t mpi_caller;
PP_THREAD_LOCAL parsec_prof_string_t mpi_site;

/* Returns whether the address has a slot. If not, *found is the free one that it would get. */
static inline bool find_slot(const void *back, slot_t **found)
{
    for (size_t i = pp_hash_bits((uintptr_t)back, SLOT_BITS);; i++) {
        *found = &frames.slots[i % NB_SLOTS];
        const void *key = pp_load_acquire(&(*found)->back); /* with its layout */
        if (!key || pp_likely(key == back))
            return key;
    }
}

static void remember(const void *back, uint32_t layout)
{
    slot_t *slot;
    mpi_lock();
    if (find_slot(back, &slot)) {
        if (pp_load_relaxed(&slot->layout) != layout)
            pp_store_relaxed(&slot->layout, IRREGULAR_FRAME);
    } else if (frames.count < NB_SLOTS / 2) {
        frames.count++;
        pp_store_relaxed(&slot->layout, layout);
        pp_store_release(&slot->back, back); /* to find_slot() */
    }
    mpi_unlock();
}

/* Whether the code is MPI's or a PMPI tool's. Only they may have names that begin with MPI_. */
static bool passes_calls_on(const void *back)
{
    const char *code = (const char *)back - 1;
    object_t object;
    if (!object_find(code, &object))
        return false;
    if (*object.path && (mpi_is_library_file(object.path) || object_function(&object, "MPI_Init") ||
                         object_function(&object, "MPI_Finalize")))
        return true;
    Dl_info info;
    return dladdr(code, &info) && info.dli_sname && strncmp(info.dli_sname, "MPI_", 4) == 0;
}

__attribute__((no_sanitize("address"))) static const void *word_at(const char *place)
{
    return *(const void *const *)place;
}

static uint32_t layout_of(mpi_caller_t frame, mpi_caller_t above)
{
    size_t size = above.stack - frame.stack;
    for (size_t end = size; size <= MAX_FRAME_SIZE && end >= sizeof(void *); end -= sizeof(void *))
        if (word_at(frame.stack + end - sizeof(void *)) == above.back)
            return (uint32_t)((end - sizeof(void *)) << 16 | size);
    return IRREGULAR_FRAME;
}

typedef struct {
    mpi_caller_t frames[MAX_DEPTH]; /* from the wrapper's caller up */
    size_t count;
} chain_t;

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument)
{
    chain_t *chain = argument;
    mpi_caller_t frame = {(const void *)_Unwind_GetIP(context),
                          (const char *)_Unwind_GetCFA(context)};
    if (frame.back && frame.stack > chain->frames[0].stack)
        chain->frames[chain->count++] = frame;
    return chain->count < MAX_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static bool is_known_to_pass_on(const void *back)
{
    slot_t *slot;
    return find_slot(back, &slot) ? pp_load_relaxed(&slot->layout) != PROGRAM_FRAME
                                  : passes_calls_on(back);
}

/* Where the unwinder gets no further, the last frame has to stand for the program's. */
__attribute__((cold, noinline)) static const void *unwind(mpi_caller_t caller)
{
    PP_KEEP_ERRNO;
    chain_t chain = {{caller}, 1};
    if (is_known_to_pass_on(caller.back))
        _Unwind_Backtrace(add_frame, &chain);
    size_t depth = 0;
    for (; depth + 1 < chain.count && is_known_to_pass_on(chain.frames[depth].back); depth++)
        remember(chain.frames[depth].back, layout_of(chain.frames[depth], chain.frames[depth + 1]));
    remember(chain.frames[depth].back, PROGRAM_FRAME);
    return chain.frames[depth].back;
}

const void *mpi_program_address(mpi_caller_t caller)
{
    slot_t *slot;
    for (mpi_caller_t frame = caller; find_slot(frame.back, &slot);) {
        uint32_t layout = pp_load_relaxed(&slot->layout);
        if (pp_likely(layout == PROGRAM_FRAME))
            return frame.back;
        if (layout == IRREGULAR_FRAME)
            break;
        frame = (mpi_caller_t){word_at(frame.stack + (layout >> 16)),
                               frame.stack + (layout & UINT16_MAX)};
    }
    return unwind(caller);
}

parsec_prof_string_t mpi_name_site(const pp_lazy_type_t *kind)
{
    return mpi_site = pp_call_site(mpi_program_address(mpi_caller), kind->name);
}
