/* An end that is not that of the innermost region. One slip gets one warning, however often it is
 * repeated, and the slips that follow from it get none. */
#include "parsec_prof/host/message.h"
#include "parsec_prof/regions/regions.h"
#include "parsec_prof/stream/stream.h"

#include <parsec_prof/region.h>

enum { MAX_WARNINGS = 32 };

/* The slips that have had their warning: the ended region, and the open one in the high half. */
static _Atomic uint64_t told[MAX_WARNINGS];

/* By key: a region of this name was ended along with one around it, so its own end comes late. */
static atomic_bool was_cut[PARSEC_PROF_MAX_TYPES + 1];

/* A misspelt end in a loop leaves a region open on each turn. Noting where a search failed keeps
 * the next from going through them all again. */
static pp_region_frame_t *find_open(int region)
{
    pp_region_frame_t *frame = pp_regions.top;
    while (frame > pp_regions.bottom && frame->type != region &&
           !(frame->flags & PP_FRAME_WARNED && frame->absent == region))
        frame--;
    return frame->type == region ? frame : NULL;
}

static bool is_news(int region, int open)
{
    uint64_t slip = (uint64_t)open << 32 | (uint32_t)region;
    for (size_t i = 0; i < MAX_WARNINGS; i++) {
        uint64_t seen = 0;
        if (atomic_compare_exchange_strong(&told[i], &seen, slip))
            return true;
        if (seen == slip)
            break;
    }
    return false;
}

static int report(int region, int open, bool is_outer, bool is_excused)
{
    const char *name = pp_type_name(region);
    if (!open)
        pp_fail(EINVAL, "the region \"%.200s\" ends, but none is open; the end is ignored", name);
    else
        pp_fail(EINVAL, "the region \"%.200s\" ends, but the open region is \"%.200s\"; %s", name,
                pp_type_name(open), is_outer ? "both end here" : "the end is ignored");
    if (!is_excused && is_news(region, open))
        parsec_prof_warn("%s", parsec_prof_last_error());
    return -EINVAL;
}

int pp_region_mismatch(int region)
{
    PP_KEEP_ERRNO;
    pp_region_frame_t *top = pp_regions.top;
    if (top == pp_regions.bottom && pp_load_relaxed(&pp_regions_were_off))
        return PARSEC_PROF_SKIPPED; /* its begin may have come before the trace did */
    int open = top->type;
    const pp_region_frame_t *match = find_open(region);
    if (!match) {
        bool is_late = atomic_load(&was_cut[region]);
        if (open) {
            top->flags |= PP_FRAME_WARNED;
            top->absent = region;
        }
        return report(region, open, false, is_late);
    }
    bool is_excused = true;
    while (pp_regions.top > match) {
        is_excused &= (pp_regions.top->flags & PP_FRAME_WARNED) != 0;
        atomic_store(&was_cut[pp_regions.top->type], true);
        pp_region_close(PP_END);
    }
    pp_region_close(PP_END);
    return report(region, open, true, is_excused);
}
