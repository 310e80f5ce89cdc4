/* An allocator that takes one of OpenMP's locks inside another, and has to wait for it. */
#include "cases.h"

void *__libc_malloc(size_t size);

static omp_lock_t outer, inner; /* in libgomp, a lock of zeros is free */

void *malloc(size_t size)
{
    omp_set_lock(&outer);
    omp_set_lock(&inner);
    void *block = __libc_malloc(size);
    omp_unset_lock(&inner);
    omp_unset_lock(&outer);
    return block;
}

int main(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp barrier
        touch();
        await_touches(2);
        if (omp_get_thread_num() == 1) {
            omp_set_lock(&inner);
            touch();
            nap(200);
            omp_unset_lock(&inner);
        } else {
            await_touches(3);
            void *volatile block = malloc(1);
            free(block);
        }
    }
    return 0;
}
