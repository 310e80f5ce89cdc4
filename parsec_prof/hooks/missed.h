/* Tells the trace what a backend knows that it missed. Every report shows these sentences. */
#ifndef PP_HOOKS_MISSED_H
#define PP_HOOKS_MISSED_H

#include "base/threads/atomic.h"

#include <parsec_prof.h>

#define PP_MISSED_KEY "missed"

/* Records the sentence the first time that this line runs in a trace, and is cheap afterwards. The
 * regions' epoch moves on with each trace, and at times within one, but readers drop repeats. */
#define PP_MISSED_ONCE(sentence)                                                                   \
    do {                                                                                           \
        static int recorded_in = -1;                                                               \
        int epoch_now = pp_load_relaxed(&parsec_prof_regions_on);                                  \
        if (pp_load_relaxed(&recorded_in) != epoch_now &&                                          \
            pp_exchange_acq_rel(&recorded_in, epoch_now) != epoch_now)                             \
            parsec_prof_add_information(PP_MISSED_KEY, sentence);                                  \
    } while (0)

#endif
