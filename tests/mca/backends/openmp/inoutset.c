/* A writer, three tasks with `inoutset`, and a reader. Compilers before OpenMP 5.1 lack the clause,
 * so this makes the calls into libomp that a newer Clang would. With an argument, the task of
 * that number has its item in the second list. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

enum { IN = 1, INOUT = 3, INOUTSET = 8, TIED = 1, TASK_SIZE = 64 };

typedef struct {
    void *address;
    size_t length;
    uint8_t kind;
} dependence_t;

int __kmpc_global_thread_num(void *place);
void *__kmpc_omp_task_alloc(void *place, int thread, int flags, size_t size, size_t shared_size,
                            int (*body)(int, void *));
int __kmpc_omp_task_with_deps(void *place, int thread, void *task, int count, dependence_t *list,
                              int other_count, dependence_t *others);

static int body(int thread, void *task)
{
    (void)thread, (void)task;
    return 0;
}

int main(int argc, char **argv)
{
    static const uint8_t kinds[] = {INOUT, INOUTSET, INOUTSET, INOUTSET, IN};
    static int cell;
#pragma omp parallel
#pragma omp single
    for (size_t i = 0; i < sizeof kinds; i++) {
        int thread = __kmpc_global_thread_num(NULL);
        void *task = __kmpc_omp_task_alloc(NULL, thread, TIED, TASK_SIZE, 0, body);
        dependence_t dependence = {&cell, sizeof cell, kinds[i]};
        int is_second = argc > 1 && strtoul(argv[1], NULL, 10) == i;
        __kmpc_omp_task_with_deps(NULL, thread, task, !is_second, &dependence, is_second,
                                  &dependence);
    }
    return 0;
}
