/* libomp runs this task on one of its hidden helper threads. */
#include <stdio.h>
#include <unistd.h>

static int answer;

int main(void)
{
#pragma omp target nowait map(tofrom : answer)
    __atomic_store_n(&answer, 42, __ATOMIC_RELAXED);
    while (!__atomic_load_n(&answer, __ATOMIC_RELAXED)) /* a taskwait could run it here */
        usleep(1000);
#pragma omp taskwait
    printf("%d\n", answer);
    return 0;
}
