/* The process's place in its job: what the host says, else what its launcher does. */
#ifndef PP_CONFIG_LAUNCHER_H
#define PP_CONFIG_LAUNCHER_H

typedef struct {
    int rank;
    int nb_ranks;     /* 0 if unknown */
    char run_id[256]; /* empty if unknown */
} pp_place_t;

pp_place_t pp_place(void);

#endif
