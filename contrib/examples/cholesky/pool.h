/* A small work-stealing runtime for task graphs, hooked up to PINS. Build the graph, then run it.
 * When memory or threads run out, it ends the program. */
#ifndef EXAMPLE_POOL_H
#define EXAMPLE_POOL_H

#include <parsec_prof/pins.h>

typedef struct pool pool_t;
typedef struct pool_task pool_task_t;

typedef void pool_body_fn(void *context, const void *parameters);

/* The calling thread becomes worker 0. Every body gets `context`. */
pool_t *pool_new(const char *name, int nb_workers, void *context);

/* `task_class` is from parsec_prof_task_class(). The parameters are copied. */
pool_task_t *pool_add(pool_t *pool, int task_class, pool_body_fn *body, const void *parameters,
                      size_t size);

/* `task` is not to begin before `predecessor` has ended. A NULL predecessor is ignored. */
void pool_order(pool_task_t *predecessor, pool_task_t *task);

/* Runs every task, frees the pool and its tasks, and returns how many there were. */
size_t pool_run(pool_t *pool);

#endif
