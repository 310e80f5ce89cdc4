/* The recorder alone. Run it as: minimal --mca profile_filename minimal */
#include <parsec_prof.h>
#include <stdio.h>

int main(void)
{
    parsec_prof_init();
    int search = parsec_prof_type("collatz", PARSEC_PROF_ROLE_REGION, "steps{int32_t}");
    for (uint64_t start = 1; start <= 100; start++) {
        parsec_prof_span_t span = parsec_prof_begin(NULL, search, 0, start, NULL);
        int32_t steps = 0;
        for (uint64_t n = start; n != 1; steps++)
            n = n % 2 ? 3 * n + 1 : n / 2;
        parsec_prof_end(NULL, span, &steps);
    }
    if (parsec_prof_fini() == 0)
        return 0;
    fprintf(stderr, "minimal: %s\n", parsec_prof_last_error());
    return 1;
}
