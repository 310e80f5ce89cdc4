/* The process's place in its job: what the host says, else what its launcher does. */
#ifndef PP_CONFIG_LAUNCHER_H
#define PP_CONFIG_LAUNCHER_H

#include <stdint.h>

/* Without a run id, two processes are still of different runs if one of these differs. Each is a
 * hash, or 0 if unknown. They only place files, and readers do not rely on them. */
typedef struct {
    uint64_t batch_job;
    uint64_t launch;
} pp_run_hints_t;

typedef struct {
    int rank;
    int nb_ranks;     /* 0 if unknown */
    char run_id[256]; /* empty if unknown */
} pp_place_t;

pp_place_t pp_place(void);

/* The same, without what the host says. */
pp_place_t pp_place_from_launchers(void);

pp_run_hints_t pp_run_hints(void);

/* Texts too long to keep stay different. */
void pp_place_set_run_id(pp_place_t *place, const char *text);

/* The environment; or, if the program has cleared that of `parsec-prof run`, the one that it
 * started with. It may be NULL. */
char **pp_environment(void);
const char *pp_getenv(const char *name);

#endif
