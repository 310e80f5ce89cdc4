/* The ranks meet in a hidden folder beside the traces. Each has its registry there, and while its
 * program runs, a file in running/. So the last to leave is the one that can remove running/, and
 * no rank waits for another. Renaming the folder then decides which rank prints the summary.
 *
 * Jobs that have no run id, or that one script starts in turn, may want the same folder. A rank
 * then takes the first folder that has no registry of its number yet.
 *
 * A rank whose program failed cannot leave it to the others, since its exit makes the MPI launcher
 * kill them. It gives them a moment, prints the summary if none has, and stays until that is done.
 * So does a rank that was told to end, as the launcher goes on to SIGKILL when the first one exits;
 * but that one leaves the summary to ranks that take longer. */
#include "tools/parsec-prof/run/run.h"

#include "base/containers/map.h"
#include "base/files/file.h"
#include "parsec_prof/folder/folder.h"
#include "tools/cli/console.h"
#include "tools/parsec-prof/run/options.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

enum { STEP_US = 20000, GRACE_STEPS = 100, SUMMARY_STEPS = 15000, MAX_TRIES = 100 };

/* A negative rank is left out. */
static pp_path_t path_in(const run_job_t *job, const char *part, int rank)
{
    pp_path_t path;
    snprintf(path.text, sizeof path.text, rank < 0 ? "%s%s" : "%s%s%d", job->folder, part, rank);
    return path;
}

static int create(const char *path)
{
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

/* Gives the path of the job's folders, without their number. */
static bool name_folders(const run_job_t *job, pp_run_hints_t hints, const char *output_folder,
                         char stem[PATH_MAX])
{
    char *name = run_parameter("profile_filename");
    const char *own = name ? basename(name) : "";
    uint64_t key = pp_hash(job->place.run_id, strlen(job->place.run_id)) + job->place.nb_ranks;
    key = ((key * 31 + pp_hash(own, strlen(own))) * 31 + hints.batch_job) * 31 + hints.launch;
    free(name);
    return snprintf(stem, PATH_MAX, "%sparsec-prof-%016" PRIx64 "-", output_folder, key) <
           PATH_MAX - 48;
}

static void choose_folder(run_job_t *job, const char *stem, int number)
{
    snprintf(job->folder, PATH_MAX, "%.*s%d", PATH_MAX - 48, stem, number);
}

/* Makes the registry, and locks it for as long as the rank has its file in running/. That file
 * comes first, under a hidden name, so no other rank takes this one to have come and gone. */
static int make_registry(run_job_t *job)
{
    char hidden[32];
    snprintf(hidden, sizeof hidden, "/running/.%d-", (int)getpid());
    pp_path_t entering = path_in(job, hidden, job->place.rank);
    int fd = create(entering.text);
    if (fd < 0)
        return errno;
    close(fd);
    if ((job->fd = create(job->registry)) >= 0) {
        fcntl(job->fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
        if (rename(entering.text, path_in(job, "/running/", job->place.rank).text) == 0)
            return 0;
    }
    int error = errno;
    unlink(entering.text);
    if (job->fd >= 0)
        close(job->fd);
    job->fd = -1;
    return error;
}

/* errno is EEXIST if the folder already has this rank. */
static bool enter_folder(run_job_t *job)
{
    memcpy(job->registry, path_in(job, "/", job->place.rank).text, PATH_MAX);
    int error = access(job->registry, F_OK) == 0 ? EEXIST : ENOENT;
    /* Ranks that have already ended can take either folder away between two steps. */
    for (int tries = 0; tries < MAX_TRIES && error == ENOENT; tries++) {
        mkdir(job->folder, 0700);
        mkdir(path_in(job, "/running", -1).text, 0700);
        error = make_registry(job);
    }
    errno = error;
    return !error;
}

static bool was_killed(const run_job_t *job, int rank)
{
    int fd = open(path_in(job, "/", rank).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_alive = fd >= 0 && pp_file_is_locked(fd, true);
    if (fd >= 0)
        close(fd);
    return !is_alive && access(path_in(job, "/running/", rank).text, F_OK) == 0;
}

static bool is_abandoned(const run_job_t *job)
{
    DIR *running = opendir(path_in(job, "/running", -1).text);
    bool has_killed = false, has_alive = false;
    for (const struct dirent *entry; running && !has_alive && (entry = readdir(running));) {
        if (entry->d_name[0] == '.')
            continue;
        has_alive = !was_killed(job, (int)strtol(entry->d_name, NULL, 10));
        has_killed |= !has_alive;
    }
    if (running)
        closedir(running);
    return has_killed && !has_alive;
}

/* Enters a folder that other ranks have made, and removes those that killed jobs have left. */
static bool enter_existing_folder(run_job_t *job, const char *stem)
{
    for (int number = 0, nb_missing = 0; nb_missing < MAX_TRIES; number++) {
        choose_folder(job, stem, number);
        if (is_abandoned(job))
            pp_remove_tree(job->folder, false);
        nb_missing = access(job->folder, F_OK) == 0 ? 0 : nb_missing + 1;
        if (nb_missing == 0 && enter_folder(job))
            return true;
    }
    return false;
}

static bool meet_others(run_job_t *job, const char *output_folder)
{
    pp_run_hints_t hints = job->place.run_id[0] ? (pp_run_hints_t){0} : pp_run_hints();
    char stem[PATH_MAX];
    if (!name_folders(job, hints, output_folder, stem))
        return false;
    choose_folder(job, stem, 0);
    if ((job->place.run_id[0] || hints.launch) && enter_folder(job))
        return true;
    pp_name_lock_t lock;
    pp_name_lock(&lock, stem, true, PP_NAME_PATIENCE_MS);
    bool has_entered = enter_existing_folder(job, stem);
    for (int number = 0; !has_entered; number++) {
        choose_folder(job, stem, number);
        if (!(has_entered = enter_folder(job)) && errno != EEXIST)
            break;
    }
    pp_name_unlock(&lock);
    return has_entered;
}

static bool make_own_registry(run_job_t *job, const char *folder)
{
    char full[PATH_MAX];
    if (realpath(folder, full) &&
        snprintf(job->registry, PATH_MAX, "%s/.parsec-prof-XXXXXX", full) < PATH_MAX)
        job->fd = mkostemp(job->registry, O_CLOEXEC);
    return job->fd >= 0;
}

bool run_job_join(run_job_t *job, const char *output_folder)
{
    *job = (run_job_t){.place = pp_place_from_launchers(), .fd = -1};
    const pp_place_t *place = &job->place;
    job->has_others = place->nb_ranks ? place->nb_ranks > 1 : place->rank > 0 || place->run_id[0];
    if (job->has_others && meet_others(job, output_folder))
        return true;
    job->folder[0] = '\0';
    if (make_own_registry(job, pp_temp_folder(NULL)) || make_own_registry(job, output_folder))
        return true;
    pp_complain("cannot make a file in %s: %s; set TMPDIR", pp_temp_folder(NULL), strerror(errno));
    return false;
}

/* Counts the registries in a folder. With `outcome`, it also reads those of the other ranks. */
static int visit_registries(const run_job_t *job, const char *path, run_outcome_t *outcome)
{
    DIR *folder = opendir(path);
    int count = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        char *end;
        long rank = strtol(entry->d_name, &end, 10);
        count += !*end;
        if (*end || !outcome || rank == job->place.rank)
            continue;
        int fd = openat(dirfd(folder), entry->d_name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd >= 0) {
            run_outcome_read(outcome, fd);
            close(fd);
        }
    }
    if (folder)
        closedir(folder);
    return count;
}

/* Ranks may be missing because they start late, or because they run without us. */
static bool is_left_to_others(const run_job_t *job, run_exit_t how)
{
    bool is_last = false;
    for (int step = 0; step < GRACE_STEPS && access(job->folder, F_OK) == 0; step++) {
        /* Counted first, as a rank may enter just after running/ has been removed. */
        bool have_all_entered =
            job->place.nb_ranks && visit_registries(job, job->folder, NULL) >= job->place.nb_ranks;
        is_last = rmdir(path_in(job, "/running", -1).text) == 0 || errno == ENOENT;
        if (!is_last && how == RUN_SUCCEEDED)
            return true;
        if (is_last && have_all_entered)
            break;
        usleep(STEP_US);
    }
    return how == RUN_ASKED_TO_END && !is_last && access(job->folder, F_OK) == 0;
}

void run_job_end(run_job_t *job)
{
    if (job->folder[0])
        pp_remove_tree(path_in(job, PP_RUN_SUMMARISING, -1).text, false);
}

bool run_job_leave(run_job_t *job, run_exit_t how, run_outcome_t *outcome)
{
    if (job->folder[0])
        unlink(path_in(job, "/running/", job->place.rank).text);
    /* On NFS, a file that is open would keep its folder from being removed. */
    close(job->fd);
    if (!job->folder[0]) {
        unlink(job->registry);
        return job->place.rank == 0 || !job->has_others;
    }
    if (is_left_to_others(job, how))
        return false;
    pp_path_t summarising = path_in(job, PP_RUN_SUMMARISING, -1);
    int status = rename(job->folder, summarising.text);
    if (status != 0 && (errno == ENOTEMPTY || errno == EEXIST)) {
        run_job_end(job); /* left by a job that was killed during its summary */
        status = rename(job->folder, summarising.text);
    }
    if (status == 0)
        job->lacks_ranks = visit_registries(job, summarising.text, outcome) < job->place.nb_ranks;
    for (int step = 0; status != 0 && how != RUN_SUCCEEDED && step < SUMMARY_STEPS; step++)
        if (access(summarising.text, F_OK) != 0 || usleep(STEP_US) != 0)
            break;
    return status == 0;
}
