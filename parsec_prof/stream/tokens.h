/* A span that is open when its trace ends leaves the host a stale token. In a later trace, its end
 * would close a new span of the same identity. So for as long as a type has stale tokens, its new
 * ones carry a tag above the key, which tells the two apart. */
#ifndef PP_STREAM_TOKENS_H
#define PP_STREAM_TOKENS_H

#include "parsec_prof/dictionary/dictionary.h"

/* Whether the tokens of a type in this state need more than the fast path gives. That also holds if
 * it is undefined or special, so one comparison stands for three. */
static inline bool pp_tokens_need_care(uint32_t state)
{
    return state - 1 >= PP_TYPE_HAS_STALE_TOKENS - 1;
}

/* After a trace, with its open spans by type. It needs PP_LOCK_DEFINITIONS. */
void pp_tokens_expire(const int32_t *open_spans);

/* What a token of a recorded begin has for its type. */
int pp_token_tag(int type);
/* The key in a token's type. Anything else is returned as it is. */
int pp_token_key(int tagged);
/* Whether a token that is being ended is stale. If so, its type has one fewer. */
bool pp_token_retire(int tagged);

#endif
