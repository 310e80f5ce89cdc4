/* The process's place in its job: what the host says, else what its launcher does. */
#ifndef PP_CONFIG_LAUNCHER_H
#define PP_CONFIG_LAUNCHER_H

typedef struct {
    int rank;
    int nb_ranks;     /* 0 if unknown */
    char run_id[256]; /* empty if unknown */
} pp_place_t;

pp_place_t pp_place(void);

/* The same, without what the host says. */
pp_place_t pp_place_from_launchers(void);

/* Texts too long to keep stay different. */
void pp_place_set_run_id(pp_place_t *place, const char *text);

#endif
