/* Gives each construct of the program a type, named for its place in the source. */
#ifndef PP_BACKENDS_OPENMP_SITES_H
#define PP_BACKENDS_OPENMP_SITES_H

#include <stdbool.h>

typedef enum { SITE_TASK, SITE_PARALLEL, SITE_TEAMS, SITE_LOOP, SITE_SECTIONS } site_kind_t;

/* Or-ed into a kind: the address is the entry of the construct's body, and not a return address. */
enum { SITE_AT_ENTRY = 8 };

/* False, with a last error, if types cannot be defined. */
bool sites_start(void);

/* Takes any address in the code of a runtime that reports addresses of its own. */
void sites_set_runtime(const void *runtime);

/* Has a function called, at least once for each object, with the address of a new site in it. There
 * is room for one function from each kind of runtime. */
void sites_observe_objects(void (*observe)(const void *address));

/* The key of the construct's type. Only the first call for a site is slow. It is 0 only for a
 * task's body that is not in any module's code. */
int site_type(unsigned kind, const void *address);

/* Has the sites whose code is gone named anew, should other code take their addresses. */
void sites_forget_unloaded(void);

/* Whether an address that the runtime gave says nothing about the program. */
bool site_is_unknown(const void *address);

#endif
