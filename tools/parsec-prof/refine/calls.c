/* One pass that keeps a stack for each stream. The report's tree would not do: it is cut at a depth
 * that recursion soon reaches, and a full trace is too long to spill. */
#include "tools/parsec-prof/refine/calls.h"

#include "base/symbols/symbols.h"
#include "tools/cli/console.h"
#include "tools/cli/selection.h"
#include "tools/dbpreader/information.h"

typedef struct {
    int64_t end;
    uint32_t callee;
} open_t;

typedef struct {
    PP_ARRAY(open_t) open;
    PP_ARRAY(uint32_t) depths; /* by callee: how many of its calls are open */
    uint64_t calls;
    int64_t time;
} thread_t;

typedef struct {
    calls_t *calls;
    PP_ARRAY(int64_t) callees;  /* by type; -1 for what is neither a region nor a task */
    PP_ARRAY(thread_t) threads; /* of the rank being read */
    int32_t rank;
} pass_t;

static bool add_type(pass_t *pass, const dbp_type_t *type)
{
    calls_t *calls = pass->calls;
    bool is_task = type->role == PARSEC_PROF_ROLE_TASK;
    if (!is_task && type->role != PARSEC_PROF_ROLE_REGION)
        return pp_array_add(&pass->callees, -1);
    int64_t index = pp_names_add(&calls->names, type->name, strlen(type->name));
    if (index < 0 || !pp_array_extend(&calls->callees, (size_t)index + 1))
        return false;
    calls->callees.items[index].name = calls->names.list.items[index].text;
    calls->callees.items[index].is_task |= is_task;
    return pp_array_add(&pass->callees, index);
}

static bool add_node(calls_t *calls, const dbp_node_t *node)
{
    const char *clock = PP_INFORMATION(node, "recorder_clock_ns");
    if (clock)
        calls->clock_ns = strtod(clock, NULL);
    calls->is_unfiltered |= node->nb_information && !PP_INFORMATION(node, "profile_filter_file");
    for (size_t i = 0; i < node->nb_information; i++)
        if (strncmp(node->information[i].key, PP_MODULE_KEY, strlen(PP_MODULE_KEY)) == 0 &&
            !pp_names_keep(&calls->modules, node->information[i].value))
            return false;
    return true;
}

static bool add_definitions(pass_t *pass, const dbp_run_t *run)
{
    bool worked = true;
    const dbp_type_t *type;
    for (size_t i = 0; worked && (type = dbp_run_type(run, i)); i++)
        worked = add_type(pass, type);
    const dbp_node_t *node;
    for (size_t i = 0; worked && (node = dbp_run_node(run, i)); i++)
        worked = add_node(pass->calls, node);
    return worked;
}

static void end_rank(pass_t *pass)
{
    calls_t *calls = pass->calls;
    for (size_t i = 0; i < pass->threads.count; i++) {
        thread_t *thread = &pass->threads.items[i];
        calls->calls += thread->calls;
        calls->most_calls = thread->calls > calls->most_calls ? thread->calls : calls->most_calls;
        calls->longest = thread->time > calls->longest ? thread->time : calls->longest;
        pp_array_free(&thread->open);
        pp_array_free(&thread->depths);
    }
    pp_array_free(&pass->threads);
}

static bool add_call(calls_t *calls, thread_t *thread, uint32_t index, const dbp_span_t *span)
{
    open_t *open = thread->open.items;
    while (thread->open.count && open[thread->open.count - 1].end < span->end)
        thread->depths.items[open[--thread->open.count].callee]--;
    if (!pp_array_extend(&thread->depths, (size_t)index + 1))
        return false;
    callee_t *callee = &calls->callees.items[index];
    int64_t duration = span->end - span->begin;
    callee->calls++;
    thread->calls += !callee->is_task;
    if (!thread->depths.items[index]++)
        callee->total += duration;
    if (thread->open.count) {
        edge_t edge = {open[thread->open.count - 1].callee, index};
        int64_t *time = pp_map_put(&calls->edges, &edge, NULL);
        if (!time)
            return false;
        *time += duration;
    } else {
        thread->time += duration;
    }
    return pp_array_add(&thread->open, (open_t){span->end, index});
}

static bool add_item(pass_t *pass, const dbp_item_t *item)
{
    if (item->kind != DBP_ITEM_SPAN || !pass->callees.items ||
        pass->callees.items[item->span.type] < 0)
        return true;
    if (item->rank != pass->rank)
        end_rank(pass);
    pass->rank = item->rank;
    size_t stream = (size_t)item->span.stream;
    return pp_array_extend(&pass->threads, stream + 1) &&
           add_call(pass->calls, &pass->threads.items[stream],
                    (uint32_t)pass->callees.items[item->span.type], &item->span);
}

static bool add_run(calls_t *calls, dbp_run_t *run)
{
    enum { PROGRESS_STEP = 65536 };
    pass_t pass = {.calls = calls};
    bool has_memory = add_definitions(&pass, run);
    const dbp_item_t *item;
    int status = 0;
    for (size_t i = 0; has_memory && (status = dbp_run_next(run, &item)) > 0; i++) {
        has_memory = add_item(&pass, item);
        if (i % PROGRESS_STEP == 0)
            pp_progress("reading", dbp_run_progress(run));
    }
    pp_progress_end();
    end_rank(&pass);
    pp_array_free(&pass.callees);
    calls->is_damaged |= !dbp_run_is_whole(run);
    return pp_allocated(has_memory) && status == 0;
}

bool calls_read(calls_t *calls, const char *path)
{
    *calls = (calls_t){.edges = PP_MAP(edge_t, int64_t)};
    pp_selection_t selection;
    pp_selection_init(&selection);
    bool worked = dbp_inputs_find(1, &path, &selection.options, &selection.inputs) == 0;
    for (size_t i = 0; worked && i < dbp_inputs_nb_runs(selection.inputs); i++) {
        dbp_run_t *run = NULL;
        worked = dbp_run_open(selection.inputs, i, &run) == 0 && add_run(calls, run);
        dbp_run_close(run);
    }
    pp_selection_free(&selection);
    return worked;
}

void calls_free(calls_t *calls)
{
    pp_names_free(&calls->names);
    pp_names_free(&calls->modules);
    pp_array_free(&calls->callees);
    pp_map_free(&calls->edges);
}
