/* Time spreads down a binomial tree of nodes, and then from the first rank of a node to each of the
 * others: their messages are the quickest, so they must agree best.
 *
 * This is Cristian's algorithm: a client asks its server for the time, again and again. Each answer
 * was read between the question and its own arrival, which bounds the offset from both sides. The
 * client takes the middle of the quickest round, so one that nothing interrupts is enough. If the
 * clocks may be one and the same, it takes the server's offset. */

#include "mca/backends/mpi/wrapper.h"

#include <errno.h>
#include <inttypes.h>
#include <parsec_prof/mpi_sync.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

/* A measurement is short unless no round was quick, as on a busy machine or a slow network. */
enum { ROUNDS = 256, MAX_ROUNDS = 1024, SLEEP_US = 100 };
enum {
    MEASUREMENT_NS = 5000000,
    MAX_MEASUREMENT_NS = 500000000,
    QUICK_ROUND_NS = 5000,
    SPIN_NS = 5000
};

/* When parsec_prof_now() read `at`, the clock of the rank `reference` was `offset` ahead, give or
 * take `error`. */
typedef struct {
    int64_t reference, at, offset, error;
} reading_t;

/* Questions have this form too, so both ways take equally long. One with no time is the last. */
typedef struct {
    int64_t now;
    reading_t reading;
} answer_t;

/* The server's clock read `answer` between two readings of the client's. */
typedef struct {
    int64_t start, length, answer;
} round_t;

typedef struct {
    reading_t reading;
    bool has_failed;
} rank_clock_t;

static void note(rank_clock_t *clock, int result)
{
    clock->has_failed |= result != MPI_SUCCESS;
}

/* A waiting rank sleeps, to leave its core to the ranks that measure. */
static void sleep_until(rank_clock_t *clock, MPI_Request *request)
{
    for (int is_done = 0; !is_done && !clock->has_failed; usleep(is_done ? 0 : SLEEP_US))
        note(clock, REAL(Test)(request, &is_done, MPI_STATUS_IGNORE));
}

/* MPI may spin while it waits, which keeps the other rank from answering if they share a core. */
static void exchange(rank_clock_t *clock, MPI_Comm comm, int other, answer_t *message)
{
    MPI_Request request;
    note(clock, REAL(Send)(message, sizeof *message, MPI_BYTE, other, 0, comm));
    note(clock, REAL(Irecv)(message, sizeof *message, MPI_BYTE, other, 0, comm, &request));
    uint64_t deadline = parsec_prof_now() + SPIN_NS;
    for (int is_done = 0; !is_done && !clock->has_failed;) {
        if (parsec_prof_now() > deadline)
            sched_yield();
        note(clock, REAL(Test)(&request, &is_done, MPI_STATUS_IGNORE));
    }
}

static void serve_time(rank_clock_t *clock, MPI_Comm comm, int client)
{
    answer_t message;
    do {
        message = (answer_t){(int64_t)parsec_prof_now(), clock->reading};
        exchange(clock, comm, client, &message);
    } while (message.now && !clock->has_failed);
}

static round_t ask(rank_clock_t *clock, MPI_Comm comm, int server)
{
    answer_t message = {.now = 1};
    int64_t start = (int64_t)parsec_prof_now();
    exchange(clock, comm, server, &message);
    return (round_t){start, (int64_t)parsec_prof_now() - start, message.now};
}

static void measure_offset(rank_clock_t *clock, MPI_Comm comm, int server)
{
    answer_t first_answer = {0};
    MPI_Request request;
    note(clock,
         REAL(Irecv)(&first_answer, sizeof first_answer, MPI_BYTE, server, 0, comm, &request));
    sleep_until(clock, &request);
    round_t best = {.length = INT64_MAX};
    bool is_shared = true;
    uint64_t start = parsec_prof_now();
    for (int count = 1; !clock->has_failed; count++) {
        round_t round = ask(clock, comm, server);
        best = round.length < best.length ? round : best;
        is_shared &= round.answer >= round.start && round.answer <= round.start + round.length;
        bool is_good = is_shared || best.length < QUICK_ROUND_NS;
        if (count >= (is_good ? ROUNDS : MAX_ROUNDS) ||
            parsec_prof_now() - start > (is_good ? MEASUREMENT_NS : MAX_MEASUREMENT_NS))
            break;
    }
    note(clock, REAL(Send)(&(answer_t){0}, sizeof(answer_t), MPI_BYTE, server, 0, comm));
    clock->reading = first_answer.reading;
    if (!is_shared) {
        clock->reading.at = best.start + best.length / 2;
        clock->reading.offset += best.answer - clock->reading.at;
        clock->reading.error += best.length / 2;
    }
}

/* Takes the communicator. */
static void spread(rank_clock_t *clock, MPI_Comm comm, bool by_tree)
{
    if (comm == MPI_COMM_NULL)
        return;
    int rank = 0, size = 0;
    REAL(Comm_rank)(comm, &rank);
    REAL(Comm_size)(comm, &size);
    for (int64_t step = 1; step < size; step += by_tree ? step : 1) {
        int64_t nb_servers = by_tree ? step : 1;
        if (rank < nb_servers && rank + step < size)
            serve_time(clock, comm, (int)(rank + step));
        else if (rank >= step && rank < step + nb_servers)
            measure_offset(clock, comm, (int)(rank - step));
    }
    REAL(Comm_free)(&comm);
}

static void wait_for_all(rank_clock_t *clock, MPI_Comm comm)
{
    MPI_Request barrier;
    note(clock, REAL(Ibarrier)(comm, &barrier));
    sleep_until(clock, &barrier);
}

static void record(const reading_t *reading)
{
    parsec_prof_sync_clock_with((int)reading->reference, reading->at,
                                reading->at + reading->offset);
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, reading->error);
    if (parsec_prof_is_on())
        parsec_prof_add_information("mpi_clock_error_ns", text);
}

static reading_t own_clock(void)
{
    return (reading_t){.reference = parsec_prof_rank(), .at = (int64_t)parsec_prof_now()};
}

void mpi_synchronise_alone(void)
{
    reading_t reading = own_clock();
    parsec_prof_sync_clock_with((int)reading.reference, reading.at, reading.at);
}

bool mpi_synchronise(MPI_Comm comm)
{
    rank_clock_t clock = {0};
    MPI_Comm node = MPI_COMM_NULL, heads = MPI_COMM_NULL;
    int place = 0;
    note(&clock, REAL(Comm_split_type)(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    if (clock.has_failed)
        return false;
    REAL(Comm_rank)(node, &place);
    note(&clock, REAL(Comm_split)(comm, place == 0 ? 0 : MPI_UNDEFINED, 0, &heads));
    clock.reading = own_clock();
    spread(&clock, heads, true);
    spread(&clock, node, false);
    if (!clock.has_failed)
        record(&clock.reading);
    wait_for_all(&clock, comm);
    return !clock.has_failed;
}

static int check(int communicator, MPI_Comm *comm)
{
    int is_started = 0, is_over = 0, is_inter = 0;
    if (!mpi_find_library() || REAL(Initialized)(&is_started) != MPI_SUCCESS || !is_started ||
        REAL(Finalized)(&is_over) != MPI_SUCCESS || is_over)
        return -ENOTCONN;
    *comm = REAL(Comm_f2c)(communicator);
    if (!*comm || *comm == MPI_COMM_NULL)
        return -EINVAL;
    return REAL(Comm_test_inter)(*comm, &is_inter) != MPI_SUCCESS || is_inter ? -EINVAL : 0;
}

int parsec_prof_mpi_sync(int communicator)
{
    int error = errno;
    bool was_inside = mpi_is_inside;
    mpi_is_inside = true;
    MPI_Comm comm;
    int status = check(communicator, &comm);
    if (status == 0 && !mpi_synchronise(comm))
        status = -EIO;
    mpi_is_inside = was_inside;
    errno = error;
    return status;
}
