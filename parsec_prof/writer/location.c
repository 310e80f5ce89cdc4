/* The ranks of a run start at any time, and do not talk to each other. So each looks at the traces
 * that its NAME already has. If some are of its own run, it joins them, wherever a later run has
 * moved them. If none is, it is its run's first rank, and moves the latest run aside. */
#include "parsec_prof/writer/output.h"

#include "base/containers/hash.h"
#include "base/files/path.h"
#include "base/text/parse.h"
#include "base/threads/clock.h"
#include "base/threads/thread.h"
#include "parsec_prof/config/config.h"
#include "parsec_prof/folder/folder.h"
#include "parsec_prof/format/block.h"
#include "parsec_prof/host/message.h"

#include <fcntl.h>
#include <inttypes.h>

/* How long after a finished run was last written a rank can still be late for it. */
#define LATE_FOR (60 * PP_SECOND)
/* How long after that a rank can have been launched, if nothing else says whose it is. */
#define LAUNCHED_WITHIN (2 * PP_SECOND)

enum { NAME_ROOM = 64, RETRY_MS = 50 };

typedef struct {
    pp_location_t *location;
    const pp_config_t *config;
    const char *run;
    pp_handle_t *file;
    bool has_pid;
    bool is_again;
    pp_listing_t listing;
    pp_trace_head_t head; /* the last that was read */
    char latest_run[PP_RUN_NAME_SIZE];
} search_t;

static bool read_head(search_t *search, const pp_run_file_t *file)
{
    return pp_trace_head_read(pp_run_file_path(search->location->base, file).text, &search->head);
}

static bool differ(int64_t a, int64_t b)
{
    return a && b && a != b;
}

/* Without a run id this only says that nothing shows it to be of another run. */
static bool is_of_this_run(const search_t *search)
{
    const pp_config_t *config = search->config;
    const pp_meta_t *other = &search->head.identity;
    if (!search->head.is_sound || strcmp(other->texts[PP_IDENTITY_RUN], search->run) != 0)
        return false;
    if (config->run_id[0])
        return !differ(other->numbers[PP_IDENTITY_NB_RANKS], config->nb_ranks);
    return other->numbers[PP_IDENTITY_NB_RANKS] == config->nb_ranks &&
           strcmp(other->texts[PP_IDENTITY_TRACED], config->traced_ranks) == 0 &&
           !differ(other->numbers[PP_IDENTITY_BATCH_JOB], (int64_t)config->hints.batch_job) &&
           !differ(other->numbers[PP_IDENTITY_LAUNCH], (int64_t)config->hints.launch);
}

static bool is_identified(const pp_config_t *config)
{
    return config->run_id[0] || config->hints.launch;
}

/* By the wall clock. It is now, if that is unknown. */
static int64_t launch_time(void)
{
    char line[1024];
    pp_read_line("/proc/self/stat", line, sizeof line);
    const char *field = strrchr(line, ')');
    for (int i = 0; i < 20 && field; i++)
        field = strchr(field + 1, ' ');
    int64_t since_boot = field ? strtoll(field, NULL, 10) * (PP_SECOND / sysconf(_SC_CLK_TCK)) : 0;
    int64_t age = since_boot ? (int64_t)pp_nanoseconds(CLOCK_BOOTTIME) - since_boot : 0;
    return (int64_t)pp_nanoseconds(CLOCK_REALTIME) - age;
}

/* Whether the last trace that was read can be of a process that was launched with this one. */
static bool may_be_of_this_launch(const search_t *search)
{
    return is_identified(search->config) || search->head.is_being_written ||
           launch_time() - search->head.modified < LAUNCHED_WITHIN;
}

/* Opens a file that is new or empty. EEXIST if the name is taken. */
static int open_empty(search_t *search, pp_run_file_t name)
{
    pp_path_t path = pp_run_file_path(search->location->base, &name);
    pp_handle_t *file = search->file;
    struct stat status;
    search->location->name = name;
    int error = pp_handle_open(file, path.text, O_CREAT, 0666, &status);
    if (error)
        return error == EACCES && access(path.text, F_OK) == 0 ? EEXIST : error;
    /* The size is only certain under the file's lock. */
    if (status.st_size > 0 || !pp_handle_lock(file))
        error = EEXIST;
    else if (fstat(file->fd, &status) != 0)
        error = errno;
    if (!error && status.st_size > 0)
        error = EEXIST;
    if (error)
        pp_handle_close(file);
    file->find = pp_location_find;
    file->context = search->location;
    return error;
}

static int open_at_age(search_t *search, unsigned age)
{
    int error, pid = search->has_pid ? getpid() : 0;
    unsigned number = 0;
    do {
        /* A child can make several traces, and two hosts can share a folder and a process id. */
        pp_run_file_t name = pp_run_file_name(search->config->rank, pid, ++number);
        name.age = age;
        error = open_empty(search, name);
    } while (error == EEXIST && pid);
    return error;
}

static int first_traced_rank(const pp_config_t *config)
{
    int rank = 0;
    while (rank < config->rank && config->traced_ranks[0] &&
           pp_list_has(config->traced_ranks, rank) != 1)
        rank++;
    return rank;
}

/* Once a run's first rank has its trace, the others need neither a listing nor to take turns.
 * EAGAIN if that is not the case. */
static int join_first_rank(search_t *search)
{
    pp_run_file_t first = pp_run_file_name(first_traced_rank(search->config), 0, 0);
    pp_run_file_t own = pp_run_file_name(search->config->rank, 0, 0);
    pp_location_t *location = search->location;
    if (search->has_pid || first.rank == own.rank ||
        !pp_name_lock(&location->lock, location->base, false, 0))
        return EAGAIN;
    bool joins =
        read_head(search, &first) && is_of_this_run(search) && may_be_of_this_launch(search);
    first.age = own.age = 1;
    if (joins && access(pp_run_file_path(location->base, &own).text, F_OK) != 0)
        joins = !read_head(search, &first) || !is_of_this_run(search);
    int error = joins ? open_at_age(search, 0) : EEXIST;
    if (error)
        pp_name_unlock(&location->lock);
    return error == EEXIST ? EAGAIN : error;
}

/* The listed files of one age. */
typedef struct {
    const pp_run_file_t *first, *end;
} run_files_t;

static run_files_t files_of_age(const pp_listing_t *listing, size_t index)
{
    run_files_t files = {&listing->items[index], &listing->items[index]};
    while (files.end < listing->items + listing->count && files.end->age == files.first->age)
        files.end++;
    return files;
}

static const pp_run_file_t *find_rank(run_files_t files, int rank)
{
    for (const pp_run_file_t *file = files.first; file < files.end; file++)
        if (file->rank == rank && !file->is_live)
            return file;
    return NULL;
}

/* Reads the head of the first trace that has one. If none does, returns whether they are all of
 * ranks that are only starting, or that found the disk full. */
static bool read_any_head(search_t *search, run_files_t files)
{
    bool is_blank = true;
    search->head.is_sound = false;
    for (const pp_run_file_t *file = files.first; file < files.end; file++) {
        if (file->is_live)
            continue;
        if (read_head(search, file))
            return false;
        is_blank &= search->head.size <= PP_PREAMBLE_SIZE;
    }
    return is_blank;
}

/* An earlier run that merely lacks this rank must not be taken for one that it is late for. */
static bool may_be_late_for(const search_t *search)
{
    const pp_trace_head_t *head = &search->head;
    if (head->is_being_written)
        return true;
    bool is_recent = (int64_t)pp_nanoseconds(CLOCK_REALTIME) - head->modified < LATE_FOR;
    return is_recent &&
           (is_identified(search->config) || strcmp(search->latest_run, search->run) != 0);
}

static bool is_of_this_tree(const search_t *search)
{
    return search->head.is_sound &&
           (uint64_t)search->head.identity.numbers[PP_IDENTITY_TREE] == search->location->tree_id;
}

static bool belongs_with(search_t *search, run_files_t files)
{
    const pp_run_file_t *own = find_rank(files, search->config->rank);
    if (own && !own->has_pid && !search->has_pid) {
        /* The plain name is taken. A forked child leaves it to its relative. */
        search->has_pid = search->config->is_child && read_head(search, own) &&
                          is_of_this_tree(search) &&
                          search->head.identity.numbers[PP_IDENTITY_PID] != getpid();
        return search->has_pid;
    }
    if (own)
        read_head(search, own);
    else if (read_any_head(search, files))
        return files.first->age == 0;
    if (is_of_this_tree(search))
        return true;
    if (own || !is_of_this_run(search) || (files.first->age > 0 && !may_be_late_for(search)))
        return false;
    for (const pp_run_file_t *file = files.first; file < files.end; file++) {
        read_head(search, file);
        if (may_be_of_this_launch(search))
            return true;
    }
    return false;
}

/* A program that a traced one has started is part of its run, and does not replace it. */
static void look_at_latest_run(search_t *search, run_files_t files)
{
    const pp_run_file_t *own = find_rank(files, search->config->rank);
    const pp_trace_head_t *head = &search->head;
    if (own)
        read_head(search, own);
    else
        read_any_head(search, files);
    if (!head->is_sound)
        return;
    const pp_meta_t *other = &head->identity;
    snprintf(search->latest_run, sizeof search->latest_run, "%s", other->texts[PP_IDENTITY_RUN]);
    if (own && head->is_being_written &&
        strcmp(other->texts[PP_IDENTITY_BOOT], search->config->boot_id) == 0 &&
        pp_descends_from((int)other->numbers[PP_IDENTITY_PID])) {
        search->has_pid = true;
        search->location->tree_id = other->numbers[PP_IDENTITY_TREE];
    }
}

/* A rank takes the oldest run that still lacks it, and a child the latest of its process tree. */
static bool find_own_run(search_t *search, unsigned *age)
{
    const pp_listing_t *listing = &search->listing;
    bool is_found = false;
    for (size_t i = 0; i < listing->count && !(is_found && search->has_pid);) {
        run_files_t files = files_of_age(listing, i);
        if (files.first->age == 0)
            look_at_latest_run(search, files);
        if (belongs_with(search, files)) {
            is_found = true;
            *age = files.first->age;
        }
        i = files.end - listing->items;
    }
    return is_found;
}

typedef bool file_test_fn(search_t *search, const pp_run_file_t *file, int64_t time);

static void leave_in_place(search_t *search, file_test_fn *stays, int64_t time)
{
    pp_listing_t *listing = &search->listing;
    size_t count = 0;
    for (size_t i = 0; i < listing->count; i++)
        if (listing->items[i].age > 0 || !stays(search, &listing->items[i], time))
            listing->items[count++] = listing->items[i];
    listing->count = count;
}

/* The user may have made it, as a link to another disk or with a mode of its own. */
static bool is_own_and_empty(search_t *search, const pp_run_file_t *file, int64_t unused)
{
    (void)unused;
    if (file->rank != search->config->rank || file->has_pid || file->is_live)
        return false;
    read_head(search, file);
    return search->head.size <= 0 && !search->head.is_being_written;
}

/* Without a run id, a rank of this run may have filled a hole in the run before. It began after
 * `time`, when that run's trace of our own rank was last written. */
static bool is_early_sibling(search_t *search, const pp_run_file_t *file, int64_t time)
{
    pp_run_file_t trace = *file;
    trace.is_live = false;
    return read_head(search, &trace) && search->head.is_being_written && is_of_this_run(search) &&
           search->head.identity.numbers[PP_IDENTITY_WALL] > time;
}

static int move_latest_aside(search_t *search)
{
    pp_run_file_t own = pp_run_file_name(search->config->rank, 0, 0);
    if (!search->config->run_id[0] && read_head(search, &own) && is_of_this_run(search) &&
        !search->head.is_being_written)
        leave_in_place(search, is_early_sibling, search->head.modified);
    return pp_rotate(search->location->base, &search->listing, search->config->keep);
}

/* The caller holds the exclusive lock. EEXIST if the name cannot be had. */
static int join_or_replace(search_t *search)
{
    unsigned age = 0;
    if (pp_listing_read(search->location->base, &search->listing) != 0)
        return open_at_age(search, 0);
    leave_in_place(search, is_own_and_empty, 0);
    if (find_own_run(search, &age))
        return open_at_age(search, age);
    const pp_listing_t *listing = &search->listing;
    if (search->is_again && listing->count > 0 && listing->items[0].age == 0)
        return open_at_age(search, listing->items[listing->count - 1].age + 1);
    return move_latest_aside(search) == 0 ? open_at_age(search, 0) : EEXIST;
}

static int acquire_name(search_t *search)
{
    pp_location_t *location = search->location;
    for (unsigned waited = 0; waited < PP_NAME_PATIENCE_MS; waited += RETRY_MS) {
        int error = join_first_rank(search);
        if (error != EAGAIN)
            return error;
        if (!pp_name_lock(&location->lock, location->base, true, RETRY_MS))
            continue;
        if ((error = join_or_replace(search)) != 0)
            pp_name_unlock(&location->lock);
        return error;
    }
    return EEXIST;
}

/* NAME-*.prof does not match it. Ranks that know their run agree on it. */
static int acquire_other_name(search_t *search)
{
    pp_location_t *location = search->location;
    const pp_config_t *config = search->config;
    uint64_t key = config->run_id[0] ? pp_hash_text(search->run) : config->hints.launch;
    size_t length = strlen(location->base);
    snprintf(location->base + length, NAME_ROOM, ".%08" PRIx32,
             (uint32_t)(key ? key : config->nonce));
    int error = acquire_name(search);
    if (error)
        return error;
    parsec_prof_warn("the earlier traces of %.*s cannot be moved aside, so this one is %s",
                     (int)length, location->base,
                     pp_run_file_path(location->base, &location->name).text);
    pp_tree_register(config, location->base);
    return 0;
}

int pp_location_acquire(pp_location_t *location, const pp_config_t *config, const char *run,
                        pp_handle_t *file)
{
    *location =
        (pp_location_t){.name = pp_run_file_name(config->rank, 0, 0), .tree_id = config->tree_id};
    if (pp_absolute_path(config->filename, location->base, sizeof location->base) + NAME_ROOM >=
        PP_TRACE_PATH_SIZE)
        return ENAMETOOLONG;
    search_t search = {location, config, run, file, .has_pid = config->has_pid_in_name};
    int error = acquire_name(&search);
    if (error == EEXIST)
        error = acquire_other_name(&search);
    pp_array_free(&search.listing);
    return error;
}

int pp_location_reacquire(pp_location_t *location, const pp_config_t *config, const char *run,
                          pp_handle_t *file)
{
    search_t search = {location,        config, run, file, .has_pid = location->name.has_pid,
                       .is_again = true};
    int error = acquire_name(&search);
    pp_array_free(&search.listing);
    return error;
}

bool pp_location_find(const void *context, const pp_handle_t *file, pp_path_t *path)
{
    const pp_location_t *location = context;
    /* The likely names come first, as a listing calls malloc(), which exit() may have interrupted.
     */
    pp_run_file_t name = location->name;
    for (unsigned more = 0; more < 4; more++, name.age++)
        if (pp_handle_is_at(file, (*path = pp_run_file_path(location->base, &name)).text))
            return true;
    /* A listing can miss a file that is being renamed. */
    pp_name_lock_t lock = {0};
    if (!location->lock.is_open)
        pp_name_lock(&lock, location->base, false, PP_NAME_PATIENCE_MS);
    pp_listing_t listing = {0};
    pp_listing_read(location->base, &listing);
    bool is_found = false;
    for (size_t i = 0; i < listing.count && !is_found; i++) {
        const pp_run_file_t *other = &listing.items[i];
        is_found = other->is_live == name.is_live && strcmp(other->tail, name.tail) == 0 &&
                   pp_handle_is_at(file, (*path = pp_run_file_path(location->base, other)).text);
    }
    pp_name_unlock(&lock);
    pp_array_free(&listing);
    return is_found;
}
