/* Tells the trace what a backend knows that it missed. Every report shows these sentences. */
#ifndef PP_PINS_MISSED_H
#define PP_PINS_MISSED_H

#include "parsec_prof/util/atomic.h"

#include <parsec_prof.h>

#define PP_MISSED_KEY "missed"

/* Records the sentence the first time that this line runs, and is cheap afterwards. */
#define PP_MISSED_ONCE(sentence)                                                                   \
    do {                                                                                           \
        static char is_recorded;                                                                   \
        if (!pp_peek(&is_recorded) && !pp_swap(&is_recorded, 1))                                   \
            parsec_prof_add_information(PP_MISSED_KEY, sentence);                                  \
    } while (0)

#endif
