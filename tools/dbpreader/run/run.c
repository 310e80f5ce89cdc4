/* Opens a run, and hands out its items: its own errors, each rank in turn, then the links. */
#include "tools/dbpreader/run/run.h"

#include "base/text/parse.h"
#include "tools/dbpreader/links/links.h"
#include "tools/dbpreader/pass/pass.h"
#include "tools/dbpreader/run/clock.h"

#include <errno.h>

static bool is_selected(const dbp_run_t *run, int32_t rank)
{
    return !run->options->ranks || pp_list_has(run->options->ranks, rank) == 1;
}

bool dbp_run_keeps_taskpool(dbp_run_t *run, int32_t taskpool)
{
    const char *list = run->options->taskpools;
    bool is_kept = !list || (taskpool != -1 && pp_list_has(list, (uint32_t)taskpool) == 1);
    run->has_met_taskpool |= is_kept;
    return is_kept;
}

/* With several runs, a file that cannot be read goes with those that are named like it. */
static bool belongs(const dbp_run_t *run, const char *path)
{
    const char *ours = run->files->traces->path;
    size_t stem, other_stem;
    int32_t rank = dbp_path_rank(path, ".prof", &stem);
    if (rank >= 0 && !is_selected(run, rank))
        return false;
    for (size_t i = 0; i < run->inputs->runs.count; i++) {
        const char *other = run->inputs->runs.items[i].traces->path;
        dbp_path_rank(other, ".prof", &other_stem);
        if (stem == other_stem && strncmp(path, other, stem) == 0)
            return other == ours;
    }
    return true;
}

static int report_absences(dbp_run_t *run)
{
    int status = 0;
    for (size_t i = 0; i < run->inputs->unreadable.count && status == 0; i++) {
        const unreadable_t *file = &run->inputs->unreadable.items[i];
        if (belongs(run, file->path))
            status = dbp_problem_of_run(run, "%s: %s", file->path, file->reason);
    }
    if (status == 0)
        status = dbp_problem_missing_ranks(run);
    return status < 0 ? status : dbp_problem_missed(run);
}

/* A rank that cannot be read is left out, unless no other is left. */
static int add_rank(dbp_run_t *run, const input_t *input, bool is_last)
{
    rank_t rank = {.input = input};
    const char *reason;
    int status = dbp_rank_open(run, &rank, &reason);
    if (status >= 0) {
        run->ranks.items[run->ranks.count++] = rank;
        run->bytes_total += rank.size;
        run->is_whole &= rank.node.is_complete;
        return 0;
    }
    dbp_rank_free(&rank);
    if (!reason)
        return status;
    if (is_last && !run->ranks.count)
        return dbp_fail(run->options, status, "%s: %s", input->path, reason);
    status = dbp_problem_of_run(run, "%s: %s", input->path, reason);
    return status < 0 ? dbp_fail_resource(run->options, status) : 0;
}

static int add_ranks(dbp_run_t *run)
{
    const input_t *traces = run->files->traces;
    size_t count = 0;
    for (size_t i = 0; i < run->files->count; i++)
        count += is_selected(run, traces[i].identity.rank);
    if (!count)
        return dbp_fail(run->options, -ENOENT, "%s: none of this run's files has a rank in %s",
                        traces->path, run->options->ranks);
    if (!pp_array_reserve(&run->ranks, count) || pp_names_add(&run->strings, "", 0) < 0)
        return dbp_fail_resource(run->options, -ENOMEM);
    int status = 0;
    for (size_t i = 0; i < run->files->count && status == 0; i++)
        if (is_selected(run, traces[i].identity.rank))
            status = add_rank(run, &traces[i], --count == 0);
    run->end_rank = run->ranks.count;
    return status;
}

static int prepare(dbp_run_t *run)
{
    const dbp_options_t *options = run->options;
    if (options->from)
        pp_parse_time(options->from, &run->from);
    if (options->to)
        pp_parse_time(options->to, &run->to);
    run->is_cut =
        options->from || options->to || options->ranks || options->types || options->taskpools;
    run->has_task_links = run->inputs->graphs.count > 0;
    int status = add_ranks(run);
    if (status < 0)
        return status;
    dbp_types_select(run);
    if (report_absences(run) < 0 || dbp_clocks_set(run) < 0 || dbp_axis_of_clocks(run) < 0)
        return dbp_fail_resource(options, -ENOMEM);
    if (options->align && (status = dbp_align(run)) < 0)
        return status;
    if (!(run->links = dbp_links_new(run, run->has_task_links)))
        return dbp_fail_resource(options, -ENOMEM);
    status = dbp_dot_read(run);
    dbp_known_names_find_dtd(run);
    return status;
}

static dbp_run_t *new_run(const dbp_inputs_t *inputs, const input_run_t *files)
{
    dbp_run_t *run = malloc(sizeof *run);
    if (run)
        *run = (dbp_run_t){.inputs = inputs,
                           .options = &inputs->options,
                           .files = files,
                           .from = INT64_MIN,
                           .to = INT64_MAX,
                           .classes = PP_MAP(const char *, int32_t),
                           .unfinished = PP_MAP(task_name_key_t, const char *),
                           .is_whole = true};
    return run;
}

static void say_nothing(dbp_level_t level, const char *text, void *context)
{
    (void)level, (void)text, (void)context;
}

/* The rank's other definitions go to a run of their own, and are dropped with it. */
int dbp_run_read_clock(const dbp_run_t *run, const input_t *input, rank_clock_t *clock)
{
    dbp_options_t quietly = *run->options;
    quietly.message = say_nothing;
    dbp_run_t *scratch = new_run(run->inputs, run->files);
    if (!scratch)
        return -ENOMEM;
    scratch->options = &quietly;
    rank_t rank = {.input = input};
    const char *reason;
    int status = dbp_rank_open(scratch, &rank, &reason);
    if (status >= 0) {
        *clock = rank.clock;
        rank.clock = (rank_clock_t){0};
    }
    dbp_rank_free(&rank);
    dbp_run_close(scratch);
    return status == -ENOMEM ? status : 0;
}

int dbp_run_open(const dbp_inputs_t *inputs, size_t index, dbp_run_t **result)
{
    *result = NULL;
    const input_run_t *files = dbp_groups_pick(inputs, index);
    if (!files)
        return -EINVAL;
    dbp_run_t *run = new_run(inputs, files);
    if (!run)
        return dbp_fail_resource(&inputs->options, -ENOMEM);
    int status = prepare(run);
    if (status < 0)
        dbp_run_close(run);
    else
        *result = run;
    return status;
}

void dbp_run_close(dbp_run_t *run)
{
    if (!run)
        return;
    dbp_pass_close(run->pass);
    dbp_links_free(run->links);
    for (size_t i = 0; i < run->ranks.count; i++)
        dbp_rank_free(&run->ranks.items[i]);
    pp_array_free(&run->ranks);
    pp_array_free(&run->errors);
    pp_map_free(&run->unfinished);
    dbp_types_free(run);
    pp_names_free(&run->strings);
    pp_names_free(&run->texts);
    dbp_long_values_free(&run->long_values);
    free(run);
}

unsigned dbp_version(void)
{
    return PARSEC_PROF_VERSION;
}

size_t dbp_run_nb_nodes(const dbp_run_t *run)
{
    return run->ranks.count;
}

size_t dbp_run_nb_types(const dbp_run_t *run)
{
    return run->types.count;
}

size_t dbp_run_nb_strings(const dbp_run_t *run)
{
    return run->strings.list.count;
}

size_t dbp_run_nb_counters(const dbp_run_t *run)
{
    return run->counters.list.count;
}

const dbp_node_t *dbp_run_node(const dbp_run_t *run, size_t index)
{
    return index < run->ranks.count ? &run->ranks.items[index].node : NULL;
}

const dbp_type_t *dbp_run_type(const dbp_run_t *run, size_t index)
{
    return index < run->types.count ? &run->types.items[index].type : NULL;
}

const char *dbp_run_string(const dbp_run_t *run, size_t index)
{
    return index < run->strings.list.count ? run->strings.list.items[index].text : NULL;
}

const char *dbp_run_counter(const dbp_run_t *run, size_t index)
{
    return index < run->counters.list.count ? run->counters.list.items[index].text : NULL;
}

int dbp_run_whole_value(const dbp_run_t *run, const dbp_information_t *pair, char *buffer,
                        size_t size)
{
    if (size <= pair->whole_length)
        return dbp_fail(run->options, -ERANGE, "the value of \"%s\" needs a buffer of %zu bytes",
                        pair->key, pair->whole_length + 1);
    buffer[pair->whole_length] = '\0';
    if (pair->length == pair->whole_length) {
        memcpy(buffer, pair->value, pair->length);
        return 0;
    }
    int status = dbp_long_values_read(&run->long_values, pair->value, buffer);
    return status < 0 ? dbp_fail_resource(run->options, status) : 0;
}

static int next_of_run(dbp_run_t *run, const dbp_item_t **item)
{
    if (run->first_rank > 0 || run->end_rank == 0 || run->next_error == run->errors.count) {
        run->phase = PHASE_RANKS;
        return 0;
    }
    run->item = (dbp_item_t){.kind = DBP_ITEM_ERROR, .rank = -1};
    run->item.error = dbp_damage_error(-1, -1, run->errors.items[run->next_error++]);
    *item = &run->item;
    return 1;
}

static int next_of_ranks(dbp_run_t *run, const dbp_item_t **item)
{
    if (run->pass) {
        run->bytes_read += run->ranks.items[run->next_rank++].size;
        dbp_pass_close(run->pass);
        run->pass = NULL;
    }
    if (run->next_rank == run->end_rank) {
        dbp_problem_sum_up(run);
        if (run->options->taskpools && !run->has_met_taskpool && !run->is_share)
            dbp_say(run->options, DBP_LEVEL_NOTE,
                    "nothing that is selected belongs to taskpool %s; `parsec-prof report` lists "
                    "the taskpools",
                    run->options->taskpools);
        run->phase = run->is_share ? PHASE_SHARED : PHASE_LINKS;
        return 0;
    }
    int status = dbp_pass_open(run, &run->ranks.items[run->next_rank], PASS_READ, &run->pass);
    return status < 0 ? status : dbp_pass_next(run->pass, item);
}

static int next_of_links(dbp_run_t *run, const dbp_item_t **item)
{
    int status = dbp_links_next(run->links, &run->item);
    *item = &run->item;
    if (status == 0)
        run->phase = PHASE_DONE;
    return status < 0 ? dbp_fail_resource(run->options, status) : status;
}

/* Goes on from `status`, the result of the rank under way. */
__attribute__((noinline)) static int move_on(dbp_run_t *run, const dbp_item_t **item, int status)
{
    while (status == 0 && run->phase != PHASE_SHARED && run->phase != PHASE_DONE)
        status = run->phase == PHASE_START   ? next_of_run(run, item)
                 : run->phase == PHASE_RANKS ? next_of_ranks(run, item)
                                             : next_of_links(run, item);
    if (status < 0) {
        run->failure = status;
        dbp_pass_close(run->pass);
        run->pass = NULL;
    }
    return status;
}

int dbp_run_next(dbp_run_t *run, const dbp_item_t **item)
{
    int status = run->pass ? dbp_pass_next(run->pass, item) : run->failure;
    return status > 0 ? status : move_on(run, item, status);
}

double dbp_run_progress(const dbp_run_t *run)
{
    if (run->phase == PHASE_SHARED || run->phase == PHASE_DONE)
        return 1;
    double weight = run->has_task_links && !run->is_share ? 0.5 : 1;
    if (run->phase == PHASE_LINKS)
        return weight + (1 - weight) * dbp_links_progress(run->links);
    int64_t bytes = run->bytes_read + (run->pass ? dbp_pass_progress(run->pass) : 0);
    return run->bytes_total ? weight * (double)bytes / (double)run->bytes_total : 0;
}

int dbp_run_is_whole(const dbp_run_t *run)
{
    return run->is_whole;
}
