/* In a process that has PaRSEC, the pairs that both of us read must reach it too. */
#include "tests/parsec_prof/config/fixture.h"

PARSEC_PROF_API void *parsec_init(int cores, int *argc, char ***argv);

/* Stands in for PaRSEC: only its presence matters. */
void *parsec_init(int cores, int *argc, char ***argv)
{
    (void)cores, (void)argc;
    return argv;
}

static void shared_pairs_stay(void **state)
{
    (void)state;
    const char *shared = "--mca profile_filename run --mca mca_pins papi --mca pins_papi 1 "
                         "--mca profile_dot g";
    assert_string_equal(pass_arguments(shared), shared);
    assert_string_equal(value_of("profile_filename"), "run");
    assert_string_equal(pass_arguments("--mca pins papi --mca profile_keep 0 x"), "x");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(shared_pairs_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
