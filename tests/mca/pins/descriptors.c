/* Runs a task of ten page faults on each of 48 threads. While they all still live, it opens as many
 * files as it can, and prints their number and its limit on descriptors. */
#include <fcntl.h>
#include <parsec_prof/pins.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { NB_THREADS = 48, NB_PAGES = 10, MOST_FILES = 1024 };

static pthread_barrier_t barrier;

static void *work(void *number)
{
    size_t page = sysconf(_SC_PAGESIZE);
    char *memory =
        mmap(NULL, NB_PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, NB_PAGES * page, MADV_NOHUGEPAGE);
    parsec_prof_task_t task =
        parsec_prof_task_make(parsec_prof_task_class("T", NULL), 0, (uintptr_t)number, NULL);
    parsec_prof_task_begin(&task);
    for (size_t i = 0; i < NB_PAGES; i++)
        memory[i * page] = 1;
    parsec_prof_task_end(&task);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return NULL;
}

int main(int argc, char **argv)
{
    parsec_prof_param_take_args(&argc, argv);
    parsec_prof_pins_init(0);
    pthread_t threads[NB_THREADS];
    pthread_barrier_init(&barrier, NULL, NB_THREADS + 1);
    for (uintptr_t i = 0; i < NB_THREADS; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    pthread_barrier_wait(&barrier);
    int files[MOST_FILES], count = 0;
    while (count < MOST_FILES && (files[count] = open("/dev/null", O_RDONLY)) >= 0)
        count++;
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    printf("%d %d\n", count, (int)limit.rlim_cur);
    while (count > 0)
        close(files[--count]);
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < NB_THREADS; i++)
        pthread_join(threads[i], NULL);
    return parsec_prof_pins_fini() < 0;
}
