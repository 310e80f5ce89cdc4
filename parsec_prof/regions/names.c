/* Defines regions, and finds them by name without a lock. */
#include "base/containers/hash.h"
#include "parsec_prof/hooks/shared.h"
#include "parsec_prof/host/lock.h"
#include "parsec_prof/host/message.h"
#include "parsec_prof/regions/regions.h"

#include <stdlib.h>

enum { FIRST_SLOTS = 256, SHORT_NAME = 16 };

/* With the length, the first and last bytes are all there is to a short name. */
typedef struct {
    uint64_t head, tail;
} ends_t;

typedef struct {
    ends_t ends;
    const char *name;
    uint32_t length;
    int32_t region; /* 0 in a free slot; set last */
} slot_t;

/* A table that has been outgrown is kept, as a thread may still be reading it. */
typedef struct table {
    size_t mask, count;
    slot_t *slots;
    struct table *smaller;
} table_t;

static slot_t no_slot;
static table_t no_table = {.slots = &no_slot};
static table_t *table = &no_table; /* changed under PP_LOCK_DEFINITIONS */
static const slot_t *slots_by_key[PARSEC_PROF_MAX_TYPES + 1];

PP_INLINE uint64_t load(const char *at, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, at, size);
    return value;
}

PP_INLINE ends_t ends_of(const char *name, size_t length)
{
    if (length >= 8)
        return (ends_t){load(name, 8), load(name + length - 8, 8)};
    if (length >= 4)
        return (ends_t){load(name, 4), load(name + length - 4, 4)};
    return length ? (ends_t){load(name, 1) | load(name + length / 2, 1) << 8,
                             load(name + length - 1, 1)}
                  : (ends_t){0, 0};
}

PP_INLINE uint64_t mix(uint64_t a, uint64_t b)
{
    uint64_t hash = (a * PP_HASH_FACTOR ^ b) * UINT64_C(0xD6E8FEB86659FD93);
    return hash >> 40 | hash << 24;
}

PP_INLINE size_t hash_of(const char *name, size_t length, ends_t ends)
{
    uint64_t hash = mix(ends.head + length, ends.tail);
    for (size_t at = 8; at + 8 < length; at += 8)
        hash = mix(hash, load(name + at, 8));
    return hash;
}

PP_INLINE bool has_middle(const slot_t *slot, const char *name, size_t length)
{
    for (size_t at = 8; at + 8 < length; at += 8)
        if (load(slot->name + at, 8) != load(name + at, 8))
            return false;
    return true;
}

PP_INLINE bool has_name(const slot_t *slot, const char *name, size_t length, ends_t ends)
{
    return slot->ends.head == ends.head && slot->ends.tail == ends.tail && slot->length == length &&
           has_middle(slot, name, length);
}

/* 0 if the name is not known. */
PP_INLINE int look_up(const char *name, size_t length)
{
    const table_t *known = pp_load_acquire(&table); /* for its slots */
    ends_t ends = ends_of(name, length);
    for (size_t at = hash_of(name, length, ends);; at++) {
        const slot_t *slot = &known->slots[at & known->mask];
        int region = pp_load_acquire(&slot->region); /* for the rest of the slot */
        if (!region || pp_likely(has_name(slot, name, length, ends)))
            return region;
    }
}

static void insert(table_t *into, const char *name, size_t length, int region)
{
    ends_t ends = ends_of(name, length);
    size_t at = hash_of(name, length, ends);
    while (into->slots[at & into->mask].region)
        at++;
    slot_t *slot = &into->slots[at & into->mask];
    slot->ends = ends;
    slot->name = name;
    slot->length = (uint32_t)length;
    pp_store_release(&slot->region, region); /* to look_up() */
    pp_store_release(&slots_by_key[region], slot);
    into->count++;
}

static bool grow(void)
{
    size_t nb_slots = table->mask ? 2 * (table->mask + 1) : FIRST_SLOTS;
    table_t *larger = calloc(1, sizeof *larger + nb_slots * sizeof(slot_t));
    if (!larger)
        return false;
    *larger = (table_t){nb_slots - 1, 0, (slot_t *)(larger + 1), table};
    for (const slot_t *slot = table->slots; slot <= table->slots + table->mask; slot++)
        if (slot->region)
            insert(larger, slot->name, slot->length, slot->region);
    pp_store_release(&table, larger); /* to look_up() */
    return true;
}

/* Without memory the name is merely defined again on its next use. */
static void remember(int region)
{
    const char *name = pp_type_name(region);
    size_t length = strlen(name);
    pp_lock(PP_LOCK_DEFINITIONS);
    if (!look_up(name, length) && (2 * table->count < table->mask || grow()))
        insert(table, name, length, region);
    pp_unlock(PP_LOCK_DEFINITIONS);
}

int parsec_prof_region_define(const parsec_prof_region_spec_t *spec)
{
    PP_KEEP_ERRNO;
    if (!spec || spec->size < sizeof *spec)
        return pp_fail(EINVAL, "a region's specification must start with its own size");
    if (pp_lock_held() || !pp_pins_start_for_regions())
        return -EAGAIN;
    return pp_type_define_region(spec->name, spec->mangled, spec->file);
}

/* Few callers look at what a begin returns, so the first failure is also a warning. */
__attribute__((noinline, cold)) static int define(const char *name, size_t length)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    PP_KEEP_ERRNO;
    if (pp_lock_held())
        return -EAGAIN;
    char *copy = strndup(length ? name : "", length);
    int region = copy ? parsec_prof_region_define(&(parsec_prof_region_spec_t){
                            .size = sizeof(parsec_prof_region_spec_t), .name = copy})
                      : pp_fail(ENOMEM, "no memory to define a region");
    free(copy);
    if (region > 0) {
        remember(region);
    } else if (region != -EAGAIN && parsec_prof_regions_are_on()) {
        if (!atomic_flag_test_and_set(&warned))
            parsec_prof_warn("a region is not recorded: %s", parsec_prof_last_error());
        PP_MISSED_ONCE("Some regions were not recorded, as their types could not be defined.");
    }
    return region;
}

int parsec_prof_region_find(const char *name, size_t length)
{
    length = name ? length : 0;
    int region = look_up(name, length);
    return pp_likely(region) ? region : define(name, length);
}

__attribute__((noinline)) static int move_slowly(const char *name, size_t length, bool begins)
{
    int region = parsec_prof_region_find(name, length);
    return begins ? parsec_prof_region_enter(region) : parsec_prof_region_leave(region);
}

PP_OPAQUE int parsec_prof_region_push_name(const char *name, size_t length)
{
    if (pp_unlikely(!parsec_prof_regions_are_on())) /* Fortran has no inline test */
        return PARSEC_PROF_SKIPPED;
    int region = pp_likely(name && length <= SHORT_NAME) ? look_up(name, length) : 0;
    return pp_likely(region) ? pp_region_push(region) : move_slowly(name, length, true);
}

PP_OPAQUE int parsec_prof_region_pop_name(const char *name, size_t length)
{
    /* It is nearly always the innermost region's, which needs no search. */
    int region = pp_regions.top->type;
    const slot_t *slot = pp_load_acquire(&slots_by_key[region]); /* for what it points to */
    if (pp_likely(slot && name && has_name(slot, name, length, ends_of(name, length))))
        return pp_region_pop(region);
    return parsec_prof_regions_are_on() ? move_slowly(name, length, false) : PARSEC_PROF_SKIPPED;
}
