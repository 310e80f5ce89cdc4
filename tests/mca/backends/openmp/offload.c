/* A `target` region, which runs on the host for want of a device, beside an ordinary task. */
#include <stdio.h>

int main(void)
{
    int value = 40;
#pragma omp task shared(value) /* known */
    value++;
#pragma omp taskwait
#pragma omp target map(value)
    value++;
    printf("%d\n", value);
    return 0;
}
