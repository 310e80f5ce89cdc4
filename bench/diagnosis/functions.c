/* An OpenMP program for -finstrument-functions, whose innermost function is shorter than its
 * record. Its repair is a filter or a budget. */
#include "twins.h"

static void tiny_function(bool is_repaired)
{
    (void)is_repaired;
#pragma omp parallel for
    for (int i = 0; i < 2000000; i++)
        compute(40);
}

int main(int argc, char **argv)
{
    return run_twin(&(twin_t){"tiny_function", tiny_function}, 1, argc, argv);
}
