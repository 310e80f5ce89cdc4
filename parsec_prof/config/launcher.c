/* Reads the rank, the job's size and the run's identity from the launchers' variables.
 * Readers refuse to merge ranks whose run ids differ, so no id is better than a doubtful one. */
#include "parsec_prof/config/launcher.h"

#include "base/containers/hash.h"
#include "base/text/parse.h"
#include "parsec_prof/config/registry.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    const char *name;
    const char *rank, *size;
    const char *needs; /* a number without which the process is not one of this launcher's tasks */
    /* Whether srun sets these variables, also for an interactive shell, where many runs see them.
     */
    bool is_slurms;
    const char *unless; /* set if another launcher has set them instead */
    const char *id[2];  /* together they name the run */
    const char *salt;   /* tells more runs apart; hashed, as Open MPI's is the key to its network */
} launcher_t;

/* Innermost first: mpirun starts its daemons with srun, whose variables the ranks then inherit. */
static const launcher_t launchers[] = {
    /* Up to Open MPI 4, a job's number has just 16 bits that vary. */
    {"ompi", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", .id = {"OMPI_MCA_ess_base_jobid"},
     .salt = "OMPI_MCA_orte_precondition_transports"},
    {"ompi", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", .id = {"PMIX_NAMESPACE"}},
    {"pmix", "PMIX_RANK", .is_slurms = true, .id = {"PMIX_NAMESPACE"}},
    /* PMI_JOBID is no id: with Slurm's Cray plug-in it is the same in every step. */
    {"pmi", "PMI_RANK", .size = "PMI_SIZE", .is_slurms = true, .unless = "MPI_LOCALRANKID"},
    {"flux", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", .id = {"FLUX_JOB_ID"}, .salt = "FLUX_JOB_ID_PATH"},
    {"pals", "PALS_RANKID", .id = {"PALS_APID"}},
    /* A batch script has SLURM_PROCID but no step, and salloc's shell has a step above INT_MAX. */
    {"slurm", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", .needs = "SLURM_STEP_ID", .is_slurms = true,
     .id = {"SLURM_JOB_ID", "SLURM_STEP_ID"}, .salt = "SLURM_RESTART_COUNT"},
};

static char **first_environment; /* below `parsec-prof run` */

__attribute__((constructor(101))) static void keep_environment(void)
{
    if (!secure_getenv(PP_RUN_REGISTRY))
        return;
    size_t count = 0;
    while (environ[count])
        count++;
    if ((first_environment = calloc(count + 1, sizeof *environ)))
        memcpy(first_environment, environ, count * sizeof *environ);
}

char **pp_environment(void)
{
    return first_environment && !getenv(PP_RUN_REGISTRY) ? first_environment : environ;
}

const char *pp_getenv(const char *name)
{
    size_t length = strlen(name);
    for (char **entry = pp_environment(); entry && *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

static const char *text_of(const char *variable)
{
    const char *text = variable ? pp_getenv(variable) : NULL;
    return text && *text ? text : NULL;
}

static int number_of(const char *variable)
{
    const char *text = text_of(variable);
    uint64_t number;
    return text && pp_parse_count(text, INT_MAX, &number) ? (int)number : -1;
}

void pp_place_set_run_id(pp_place_t *place, const char *text)
{
    size_t size = sizeof place->run_id;
    if ((size_t)snprintf(place->run_id, size, "%s", text) >= size)
        snprintf(place->run_id, size, "%016" PRIx64, pp_hash_text(text));
}

static void read_run_id(const launcher_t *launcher, pp_place_t *place)
{
    const char *first = text_of(launcher->id[0]), *second = text_of(launcher->id[1]);
    if (!first || (launcher->id[1] && !second))
        return;
    char salt[20] = "", id[1024];
    if (text_of(launcher->salt))
        snprintf(salt, sizeof salt, "-%016" PRIx64, pp_hash_text(text_of(launcher->salt)));
    snprintf(id, sizeof id, "%s:%.400s%s%.400s%s", launcher->name, first, second ? "." : "",
             second ? second : "", salt);
    pp_place_set_run_id(place, id);
}

static bool describes_shell(const launcher_t *launcher)
{
    return launcher->is_slurms && text_of("SLURM_PTY_PORT") && !text_of(launcher->unless);
}

static bool read_launcher(const launcher_t *launcher, pp_place_t *place)
{
    *place = (pp_place_t){.rank = number_of(launcher->rank)};
    if (place->rank < 0 || (launcher->needs && number_of(launcher->needs) < 0))
        return false;
    if (!describes_shell(launcher)) {
        int size = number_of(launcher->size);
        place->nb_ranks = size > place->rank ? size : 0;
        read_run_id(launcher, place);
    }
    return true;
}

/* Whether two sets of variables describe one launch, as srun's PMI_* and SLURM_* do. Sizes decide
 * where there are two, because every rank then comes to the same answer. */
static bool is_same_launch(const pp_place_t *a, const pp_place_t *b)
{
    return a->nb_ranks && b->nb_ranks ? a->nb_ranks == b->nb_ranks : a->rank == b->rank;
}

pp_place_t pp_place_from_launchers(void)
{
    pp_place_t place = {0}, next;
    bool found = false;
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        if (!read_launcher(&launchers[i], &next) || (found && !is_same_launch(&place, &next)))
            continue;
        if (!found)
            place.rank = next.rank;
        if (!place.nb_ranks)
            place.nb_ranks = next.nb_ranks;
        if (!place.run_id[0])
            pp_place_set_run_id(&place, next.run_id);
        found = true;
    }
    return place;
}

static uint64_t hash_batch_job(void)
{
    static const char *const variables[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID",
                                            "LSB_JOBINDEX", "JOB_ID",    "SGE_TASK_ID"};
    uint64_t hash = 0;
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        if (text_of(variables[i]))
            hash = hash * 31 + pp_hash_text(text_of(variables[i]));
    return hash;
}

/* MPICH's mpiexec gives no run id. But its proxy on each node, which made the descriptor PMI_FD,
 * was started with the address of mpiexec. */
static uint64_t hash_launch(void)
{
    static const char option[] = "--control-port";
    struct ucred proxy;
    int line = number_of("PMI_FD");
    if (line < 0 || getsockopt(line, SOL_SOCKET, SO_PEERCRED, &proxy, &(socklen_t){sizeof proxy}))
        return 0;
    char text[1024];
    snprintf(text, sizeof text, "/proc/%d/cmdline", (int)proxy.pid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    const char *found = length > 0 ? memmem(text, length, option, sizeof option) : NULL;
    if (!found)
        return 0;
    text[length] = '\0';
    return pp_hash_text(found + sizeof option);
}

pp_run_hints_t pp_run_hints(void)
{
    return (pp_run_hints_t){hash_batch_job(), hash_launch()};
}
