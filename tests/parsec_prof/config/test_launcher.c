/* The rank, the size and the run id, from the variables that each launcher sets. */
#include "parsec_prof/config/launcher.h"
#include "tests/parsec_prof/config/fixture.h"

#define STEP "SLURM_JOB_ID=77 SLURM_STEP_ID=2 SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=3 "
#define SHELL STEP "SLURM_PROCID=0 SLURM_PTY_PORT=4000 "
#define OMPI "OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8 "

static pp_place_t under(const char *variables)
{
    clearenv();
    set_variables(variables);
    return pp_place();
}

static void expect_place(pp_place_t place, int rank, int nb_ranks, const char *run_id)
{
    assert_int_equal(place.rank, rank);
    assert_int_equal(parsec_prof_rank(), rank);
    assert_int_equal(place.nb_ranks, nb_ranks);
    assert_string_equal(place.run_id, run_id);
}

static void each_launcher(void **state)
{
    (void)state;
    expect_place(under(""), 0, 0, "");
    expect_place(under(OMPI "OMPI_MCA_ess_base_jobid=9 PMIX_NAMESPACE=n"), 5, 8, "ompi:9");
    expect_place(under(OMPI "PMIX_NAMESPACE=prterun-n1-42@1"), 5, 8, "ompi:prterun-n1-42@1");
    expect_place(under("PMIX_RANK=1 PMIX_NAMESPACE=n"), 1, 0, "pmix:n");
    expect_place(under("PMI_RANK=1 PMI_SIZE=2 PMI_JOBID=77"), 1, 2, "");
    expect_place(under("FLUX_TASK_RANK=1 FLUX_JOB_SIZE=2 FLUX_JOB_ID=f2"), 1, 2, "flux:f2");
    expect_place(under("PALS_RANKID=6 PALS_APID=ab-cd"), 6, 0, "pals:ab-cd");
    expect_place(under(STEP), 3, 4, "slurm:77.2");
}

static void layers_of_one_launch_complete_each_other(void **state)
{
    (void)state;
    expect_place(under(STEP "PMI_RANK=3 PMI_SIZE=4"), 3, 4, "slurm:77.2");
    expect_place(under(STEP "PMIX_RANK=3 PMIX_NAMESPACE=slurm.pmix.77.2"), 3, 4,
                 "pmix:slurm.pmix.77.2");
    expect_place(under("PMI_RANK=6 PMI_SIZE=9 PALS_RANKID=6 PALS_APID=a"), 6, 9, "pals:a");
}

static void an_outer_launcher_lends_nothing(void **state)
{
    (void)state;
    expect_place(under(STEP OMPI "PMIX_NAMESPACE=n"), 5, 8, "ompi:n");
    expect_place(under(STEP "PMI_RANK=3 PMI_SIZE=64"), 3, 64, "");
}

static void slurms_shells_are_no_job(void **state)
{
    (void)state;
    expect_place(under("SLURM_JOB_ID=77 SLURM_PROCID=0 SLURM_NTASKS=4"), 0, 0, "");
    expect_place(under(STEP "SLURM_STEP_ID=4294967290"), 0, 0, "");
    expect_place(under(STEP "SLURM_PROCID=0 SLURM_PTY_PORT=4000"), 0, 0, "");
    expect_place(under(SHELL "PMI_RANK=0 PMI_SIZE=4"), 0, 0, "");
    expect_place(under(SHELL "PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.77.2"), 0, 0, "");
}

static void a_launcher_in_an_interactive_shell_starts_a_job(void **state)
{
    (void)state;
    expect_place(under(SHELL "PMI_RANK=0 PMI_SIZE=2 MPI_LOCALRANKID=0"), 0, 2, "");
    expect_place(under(SHELL OMPI "PMIX_RANK=5 PMIX_NAMESPACE=n"), 5, 8, "ompi:n");
}

static void nonsense_is_passed_over(void **state)
{
    (void)state;
    expect_place(under("OMPI_COMM_WORLD_RANK=x PMIX_RANK=-1 PMI_RANK= " STEP), 3, 4, "slurm:77.2");
    expect_place(under("PMI_RANK=4 PMI_SIZE=4"), 4, 0, "");
}

static void a_secret_tells_runs_apart_without_being_stored(void **state)
{
    (void)state;
    pp_place_t one = under(OMPI "OMPI_MCA_ess_base_jobid=9 "
                                "OMPI_MCA_orte_precondition_transports=secret1");
    set_variables("OMPI_MCA_orte_precondition_transports=secret2");
    pp_place_t other = pp_place();
    assert_string_not_equal(one.run_id, other.run_id);
    assert_null(strstr(one.run_id, "secret"));
}

static void the_host_wins_field_by_field(void **state)
{
    (void)state;
    assert_int_equal(parsec_prof_set_rank(1, -1, NULL), 0);
    expect_place(under(STEP), 1, 4, "slurm:77.2");
    assert_int_equal(parsec_prof_set_rank(-1, 16, "mine"), 0);
    expect_place(pp_place(), 3, 16, "mine");
    assert_int_equal(parsec_prof_set_rank(2, 2, NULL), -EINVAL);
    expect_place(pp_place(), 3, 16, "mine");
    assert_int_equal(parsec_prof_set_rank(9, -1, ""), 0);
    expect_place(pp_place(), 9, 0, "");
}

static void long_run_ids_stay_distinct(void **state)
{
    (void)state;
    char id[1000] = "";
    memset(id, 'a', sizeof id - 1);
    parsec_prof_set_rank(0, 1, id);
    pp_place_t one = pp_place();
    id[sizeof id - 2] = 'b';
    parsec_prof_set_rank(0, 1, id);
    pp_place_t other = pp_place();
    assert_string_not_equal(one.run_id, other.run_id);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_launcher),
        TEST(layers_of_one_launch_complete_each_other),
        TEST(an_outer_launcher_lends_nothing),
        TEST(slurms_shells_are_no_job),
        TEST(a_launcher_in_an_interactive_shell_starts_a_job),
        TEST(nonsense_is_passed_over),
        TEST(a_secret_tells_runs_apart_without_being_stored),
        TEST(the_host_wins_field_by_field),
        TEST(long_run_ids_stay_distinct),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
