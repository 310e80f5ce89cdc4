/* GCC leaves the call that forks this region on a line of the function inlined before it. */
#include <stdlib.h>

int main(int argc, char **argv)
{
    double cells[64] = {0};
    int count = atoi(argv[1]), value = atoi(argv[argc - 1]);
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < count; i++) {
#pragma omp task shared(cells) depend(inout : cells[i % 64])
        cells[i % 64] += value;
    }
    return cells[0] != 1;
}
