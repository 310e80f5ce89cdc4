/* A rank that runs without us would never join a collective call, and its wildcard receives would
 * take our messages. So the ranks meet in MPI's name service, where asking is harmless:
 *
 * 1. Each publishes whom it follows: the leader of a lower rank that it finds in time, else itself.
 * 2. A leader looks for its followers for a limited time, and always publishes the list.
 * 3. A follower waits for that list, and joins if it is on it.
 *
 * Whatever the timing, only ranks that have promised to join are waited for. When all have the
 * library and leave MPI_Init together, no time runs out. */
#include "mca/backends/mpi/wrapper.h"

#include "base/text/parse.h"
#include "base/threads/thread.h"

#include <parsec_prof.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* For rank 0, then for any lower rank. A leader has to outwait a follower that is just that slow.
 */
#define FIRST_PATIENCE (500 * PP_MILLISECOND)
#define PATIENCE PP_SECOND
#define LEADER_PATIENCE (2 * PP_SECOND)

/* Open MPI 4 makes a communicator from a group by messages with this tag on the parent. */
enum { TEAM_TAG = 32749, PAUSE_US = 1000, RANGE_SIZE = 24 };

typedef struct {
    char text[MPI_MAX_PORT_NAME];
} text_t;

static text_t name_of(const char *subject, int rank)
{
    text_t name;
    const char *job = getenv("PMIX_NAMESPACE");
    snprintf(name.text, sizeof name.text, "parsec_prof.%.200s.%s.%d", job ? job : "", subject,
             rank);
    return name;
}

static bool publish(const char *subject, int rank, const text_t *value)
{
    return REAL(Publish_name)(name_of(subject, rank).text, MPI_INFO_NULL, value->text) ==
           MPI_SUCCESS;
}

static bool look_up(const char *subject, int rank, text_t *value)
{
    return REAL(Lookup_name)(name_of(subject, rank).text, MPI_INFO_NULL, value->text) ==
           MPI_SUCCESS;
}

/* -1 if the rank has not said. */
static int leader_of(int rank)
{
    text_t value;
    return look_up("leader", rank, &value) ? (int)strtol(value.text, NULL, 10) : -1;
}

/* For a name that a rank has promised. The limit is only for a name service that breaks down. */
static bool await(const char *subject, int rank, int size, text_t *value)
{
    uint64_t deadline = parsec_prof_now() + 60 * PP_SECOND + size * 50 * PP_MILLISECOND;
    for (unsigned pause = PAUSE_US; !look_up(subject, rank, value); pause += pause / 4) {
        if (parsec_prof_now() > deadline)
            return false;
        usleep(pause = pause < 1000 * PAUSE_US ? pause : 1000 * PAUSE_US);
    }
    return true;
}

/* Returns the leader of the first rank below `limit` that names one before the deadline, or -1. */
static int find_leader(int limit, uint64_t deadline)
{
    for (; parsec_prof_now() < deadline; usleep(PAUSE_US))
        for (int lower = 0, leader; lower < limit; lower++)
            if ((leader = leader_of(lower)) >= 0)
                return leader;
    return -1;
}

/* Ranks that miss rank 0 run out of patience at the same moment. Each says beforehand that it is
 * present, so that all follow the lowest of them instead of each leading a team of its own. */
static int choose_leader(int rank, int size)
{
    uint64_t start = parsec_prof_now();
    int leader = rank == 0 ? 0 : find_leader(1, start + FIRST_PATIENCE);
    if (leader >= 0)
        return leader;
    text_t value = {"1"};
    publish("present", rank, &value);
    if ((leader = find_leader(rank, start + PATIENCE)) >= 0)
        return leader;
    for (int lower = 0; lower < rank; lower++)
        if (look_up("present", lower, &value) && await("leader", lower, size, &value))
            return (int)strtol(value.text, NULL, 10);
    return rank;
}

/* As "0,4-7". Ranks that do not fit are left out. */
static void write_list(const int *leaders, int rank, int size, text_t *list)
{
    size_t used = snprintf(list->text, sizeof list->text, "%d", rank);
    for (int first = rank + 1, last; first < size && used + RANGE_SIZE < sizeof list->text;
         first = last + 1) {
        for (last = first; leaders[first] == rank && last + 1 < size && leaders[last + 1] == rank;)
            last++;
        if (leaders[first] == rank)
            used += snprintf(list->text + used, RANGE_SIZE, ",%d-%d", first, last);
    }
}

/* `leaders` has room for every rank. */
static void gather(int rank, int size, int *leaders, text_t *list)
{
    memset(leaders, -1, size * sizeof *leaders);
    uint64_t deadline = parsec_prof_now() + LEADER_PATIENCE;
    for (int missing = size - rank - 1; missing > 0 && parsec_prof_now() < deadline;) {
        for (int other = rank + 1; other < size; other++)
            missing -= leaders[other] < 0 && (leaders[other] = leader_of(other)) >= 0;
        usleep(missing ? PAUSE_US : 0);
    }
    write_list(leaders, rank, size, list);
}

static MPI_Comm join(const text_t *list, int rank, int size, int *ranks)
{
    int count = 0;
    for (int other = 0; other < size; other++)
        if (pp_list_has(list->text, other) == 1)
            ranks[count++] = other;
    MPI_Comm team = MPI_COMM_NULL;
    if (count < 2 || pp_list_has(list->text, rank) != 1)
        return team;
    MPI_Group world, group;
    REAL(Comm_group)(MPI_COMM_WORLD, &world);
    REAL(Group_incl)(world, count, ranks, &group);
    if (REAL(Comm_create_group)(MPI_COMM_WORLD, group, TEAM_TAG, &team) != MPI_SUCCESS)
        team = MPI_COMM_NULL;
    REAL(Group_free)(&group);
    REAL(Group_free)(&world);
    return team;
}

/* Returns false if the name service does not work. */
static bool agree(int rank, int size, int *ranks, text_t *list)
{
    int leader = choose_leader(rank, size);
    snprintf(list->text, sizeof list->text, "%d", leader);
    if (!publish("leader", rank, list))
        return false;
    if (leader == rank) {
        gather(rank, size, ranks, list);
        return publish("team", rank, list);
    }
    return await("team", leader, size, list);
}

MPI_Comm mpi_form_team(int rank, int size)
{
    /* A name that is not found is an error: of MPI_COMM_WORLD up to MPI 3, then of MPI_COMM_SELF.
     */
    MPI_Comm comms[] = {MPI_COMM_WORLD, MPI_COMM_SELF}, team = MPI_COMM_NULL;
    MPI_Errhandler handlers[2];
    for (int i = 0; i < 2; i++) {
        REAL(Comm_get_errhandler)(comms[i], &handlers[i]);
        REAL(Comm_set_errhandler)(comms[i], MPI_ERRORS_RETURN);
    }
    int *ranks = malloc(size * sizeof *ranks);
    text_t list = {""};
    if (ranks && agree(rank, size, ranks, &list))
        team = join(&list, rank, size, ranks);
    else if (rank == 0)
        parsec_prof_warn("MPI's name service does not work, so clocks are not synchronised; if "
                         "every rank runs under parsec_prof, set profile_mpi_sync to all");
    free(ranks);
    for (int i = 0; i < 2; i++) {
        REAL(Comm_set_errhandler)(comms[i], handlers[i]);
        REAL(Errhandler_free)(&handlers[i]);
    }
    return team;
}
