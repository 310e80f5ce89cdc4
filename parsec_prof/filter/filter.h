/* The filter in force. A trace and the modules each hold it while they run, and the first to do so
 * reads the parameters. Everything here needs PP_LOCK_DEFINITIONS. */
#ifndef PP_FILTER_FILTER_H
#define PP_FILTER_FILTER_H

#include "parsec_prof/format/meta.h"

void pp_filter_hold(void);
/* The last holder warns of the patterns that matched nothing. */
void pp_filter_release(void);
/* In a forked child. */
void pp_filter_forget(void);
/* After that, holds the parent's rules again without reading them anew. */
void pp_filter_hold_inherited(void);

/* Says in the current trace which filter this is. */
void pp_filter_describe(void);

/* The filter's part of the state of a type. */
uint32_t pp_filter_decide(const pp_meta_t *type);

#endif
