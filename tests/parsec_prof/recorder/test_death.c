/* The time at which a killed process was last alive, as the reader's source gives it. */
#include "tests/parsec_prof/recorder/support.h"
#include "tools/dbpreader/source.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SECOND = 1000000000 };

static uint64_t *death; /* shared with the child */
static int64_t last_alive;

/* After 1.1 s, the recorder's next reading of its clocks is 3 s away. */
static void hang_and_get_killed(void)
{
    start_trace();
    parsec_prof_begin(NULL, plain_type("stuck"), POOL, 0, NULL);
    parsec_prof_pause();
    usleep(2600000);
    *death = parsec_prof_now();
    raise(SIGKILL);
}

static int take_identity(source_sink_t *sink, const source_identity_t *identity)
{
    (void)sink;
    last_alive = identity->last_alive;
    return -1; /* nothing else is needed */
}

static void check_time_of_death(void)
{
    source_file_t file = {TRACE, open(TRACE, O_RDONLY), size_of(TRACE)};
    source_t *source = NULL;
    last_alive = 0;
    source_format_native.open(&file, &(source_sink_t){.identity = take_identity}, &source);
    close(file.fd);
    assert_in_range(last_alive, *death - SECOND, *death + SECOND);
    const dbp_gap_t *pause = &nth(read_trace(TRACE), DBP_ITEM_GAP, 0)->gap;
    assert_true(pause->end - pause->begin > 1.6 * SECOND);
}

static void it_is_known_with_and_without_the_live_file(void **state)
{
    (void)state;
    death = mmap(NULL, sizeof *death, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(in_child(hang_and_get_killed), SIGKILL);
    check_time_of_death();
    assert_int_equal(unlink(TRACE ".live"), 0);
    check_time_of_death();
}

int main(void)
{
    const struct CMUnitTest tests[] = {RECORDER_TEST(it_is_known_with_and_without_the_live_file)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
