/* Time spreads down a binomial tree of nodes, and then from the first rank of a node to each of the
 * others: their messages are the quickest, so they must agree best.
 *
 * A pupil asks its teacher for the time, again and again. Each answer was read between the question
 * and its own arrival, and the pupil takes the middle of the quickest such round. If the teacher's
 * own offset fits that round, they share a clock for all that can be told, and it takes that. */
#include "contrib/mpi/clocks.h"

#include "contrib/mpi/call.h"

#include <errno.h>
#include <parsec_prof/mpi_sync.h>
#include <unistd.h>

enum { MIN_ROUNDS = 8, ROUNDS = 200, NAP_US = 100 };
/* Nanoseconds. On a busy machine, a lesson goes on until one round was not interrupted. */
enum { LESSON = 5000000, LONG_LESSON = 500000000, GOOD_ROUND = 20000 };

/* When parsec_prof_now() read `at`, the reference clock was `offset` ahead. */
typedef struct {
    int64_t at, offset;
} reading_t;

typedef struct {
    int64_t now;
    reading_t reading;
} answer_t;

typedef struct {
    reading_t reading;
    bool has_failed;
} rank_clock_t;

static void note(rank_clock_t *clock, int result)
{
    clock->has_failed |= result != MPI_SUCCESS;
}

/* Those who wait leave the cores to those who measure. */
static void nap_until(rank_clock_t *clock, MPI_Request *request)
{
    for (int is_done = 0; !is_done && !clock->has_failed; usleep(is_done ? 0 : NAP_US))
        note(clock, REAL(Test)(request, &is_done, MPI_STATUS_IGNORE));
}

static void teach(rank_clock_t *clock, MPI_Comm comm, int pupil)
{
    for (bool goes_on = true; goes_on && !clock->has_failed;) {
        answer_t answer = {(int64_t)parsec_prof_now(), clock->reading};
        note(clock, REAL(Send)(&answer, sizeof answer, MPI_BYTE, pupil, 0, comm));
        note(clock, REAL(Recv)(&goes_on, 1, MPI_BYTE, pupil, 0, comm, MPI_STATUS_IGNORE));
    }
}

static bool is_enough(int rounds, int64_t elapsed, int64_t quickest, bool is_shared)
{
    return rounds >= MIN_ROUNDS && (rounds >= ROUNDS || elapsed > LESSON) &&
           (is_shared || quickest < GOOD_ROUND || elapsed > LONG_LESSON);
}

static void learn(rank_clock_t *clock, MPI_Comm comm, int teacher)
{
    answer_t answer = {0};
    MPI_Request greeting;
    note(clock, REAL(Irecv)(&answer, sizeof answer, MPI_BYTE, teacher, 0, comm, &greeting));
    nap_until(clock, &greeting);
    int64_t quickest = INT64_MAX, start = (int64_t)parsec_prof_now();
    bool is_shared = false;
    for (int round = 0; !clock->has_failed; round++) {
        int64_t asked = (int64_t)parsec_prof_now();
        bool goes_on = !is_enough(round, asked - start, quickest, is_shared);
        note(clock, REAL(Send)(&goes_on, 1, MPI_BYTE, teacher, 0, comm));
        if (!goes_on)
            break;
        note(clock,
             REAL(Recv)(&answer, sizeof answer, MPI_BYTE, teacher, 0, comm, MPI_STATUS_IGNORE));
        int64_t answered = (int64_t)parsec_prof_now();
        if (answered - asked >= quickest)
            continue;
        quickest = answered - asked;
        is_shared = asked <= answer.now && answer.now <= answered;
        int64_t middle = asked + quickest / 2;
        clock->reading = is_shared
                             ? answer.reading
                             : (reading_t){middle, answer.now + answer.reading.offset - middle};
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
        int64_t nb_teachers = by_tree ? step : 1;
        if (rank < nb_teachers && rank + step < size)
            teach(clock, comm, (int)(rank + step));
        else if (rank >= step && rank < step + nb_teachers)
            learn(clock, comm, (int)(rank - step));
    }
    REAL(Comm_free)(&comm);
}

static void meet(rank_clock_t *clock, MPI_Comm comm)
{
    MPI_Request barrier;
    note(clock, REAL(Ibarrier)(comm, &barrier));
    nap_until(clock, &barrier);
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
    clock.reading.at = (int64_t)parsec_prof_now();
    spread(&clock, heads, true);
    spread(&clock, node, false);
    if (!clock.has_failed)
        parsec_prof_sync(clock.reading.at, clock.reading.at + clock.reading.offset);
    meet(&clock, comm);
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
