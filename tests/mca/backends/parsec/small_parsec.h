/* A small runtime that is put together as PaRSEC is, wherever the drop-in depends on that. */
#ifndef SMALL_PARSEC_H
#define SMALL_PARSEC_H

#include <parsec/profiling.h>
#include <stdbool.h>

typedef struct {
    const char *name;
    int32_t number;
    int keys[2]; /* -1 if it is not traced */
} task_class_t;

typedef struct {
    const task_class_t *class;
    uint32_t taskpool;
    int32_t k;
    int rank;
} task_t;

#pragma GCC visibility push(default)

void parsec_init(int argc, char **argv, int rank, int nb_ranks);
void small_fini(void);
void small_define(task_class_t *class, const char *name);
void small_execute(const task_t *task, void (*body)(const task_t *task));
void small_run_on_gpu(const task_t *task); /* from inside its body */
void small_release(const task_t *from, const task_t *to, bool is_dtd);

#pragma GCC visibility pop

#endif
