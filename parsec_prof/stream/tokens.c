/* Counts stale tokens, and tags the others. */
#include "parsec_prof/stream/emit.h"

#include "parsec_prof/host/lock.h"

enum { TAG_SHIFT = 18, MAX_TAG = INT32_MAX >> TAG_SHIFT };

_Static_assert(PARSEC_PROF_MAX_TYPES + 1 == 1 << TAG_SHIFT, "a tag lies just above the key");

/* All are relaxed: the gate of the next trace publishes them. */
static int32_t nb_stale[PARSEC_PROF_MAX_TYPES + 1];
static int tag, highest_tag; /* 0 until a trace has left a span open */

void pp_tokens_expire(const int32_t *open_spans)
{
    bool has_any = false;
    for (int type = 1; open_spans && pp_type_state(type); type++) {
        if (open_spans[type] <= 0)
            continue;
        pp_add_relaxed(&nb_stale[type], open_spans[type]);
        pp_type_change(type, 0, PP_TYPE_HAS_STALE_TOKENS);
        has_any = true;
    }
    if (!has_any)
        return;
    pp_store_relaxed(&tag, tag % MAX_TAG + 1);
    if (tag > highest_tag)
        pp_store_relaxed(&highest_tag, tag);
}

int pp_token_tag(int type)
{
    return pp_type_state(type) & PP_TYPE_HAS_STALE_TOKENS
               ? type | pp_load_relaxed(&tag) << TAG_SHIFT
               : type;
}

int pp_token_key(int tagged)
{
    bool is_tagged =
        tagged > PARSEC_PROF_MAX_TYPES && tagged >> TAG_SHIFT <= pp_load_relaxed(&highest_tag);
    return is_tagged ? tagged & PARSEC_PROF_MAX_TYPES : tagged;
}

bool pp_token_retire(int tagged)
{
    int type = pp_token_key(tagged);
    if (!(pp_type_state(type) & PP_TYPE_HAS_STALE_TOKENS) ||
        tagged >> TAG_SHIFT == pp_load_relaxed(&tag))
        return false;
    /* With the last one, the type returns to the fast path. That can wait if the lock is taken. */
    if (pp_add_relaxed(&nb_stale[type], -1) <= 1 && pp_try_lock(PP_LOCK_DEFINITIONS)) {
        pp_store_relaxed(&nb_stale[type], 0);
        pp_type_change(type, PP_TYPE_HAS_STALE_TOKENS, 0);
        pp_unlock(PP_LOCK_DEFINITIONS);
    }
    return true;
}
