/* Gives each construct of the program a type, named for its place in the source. */
#ifndef PP_OMPT_SITES_H
#define PP_OMPT_SITES_H

#include <stdbool.h>

typedef enum {
    SITE_TASK_BODY, /* the address is a function's entry; for the others, a return address */
    SITE_TASK,
    SITE_PARALLEL,
    SITE_TEAMS,
    SITE_LOOP,
    SITE_SECTIONS,
    NB_SITE_KINDS
} site_kind_t;

/* `runtime` is any address in the runtime's code. False, with a last error, if types cannot be
 * defined. */
bool sites_start(const void *runtime);

/* The key of the construct's type. Only the first call for a site is slow. It is 0 only for a
 * SITE_TASK_BODY that is not in any module's code. */
int site_type(site_kind_t kind, const void *address);

/* Has the sites whose code is gone named anew, should other code take their addresses. */
void sites_forget_unloaded(void);

/* Whether an address that the runtime gave says nothing about the program. */
bool site_is_unknown(const void *address);

#endif
