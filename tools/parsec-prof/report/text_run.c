/* The text report's sections on workers, messages, paths and predictions. */
#include "base/text/safe_text.h"
#include "tools/parsec-prof/report/text.h"

static void add_times(text_table_t *table, const analysis_t *analysis, const int64_t *time,
                      const int64_t *idle, uint32_t workers)
{
    static const state_t order[] = {STATE_TASK, STATE_REGION, STATE_RUNTIME, STATE_COMMUNICATION,
                                    STATE_IDLE};
    double whole = (double)analysis->tally.elapsed * workers;
    for (size_t i = 0; i < NB_STATES; i++) {
        bool is_shown = order[i] != STATE_REGION || analysis->workers.time[STATE_REGION];
        text_cell(table, is_shown ? SHARE(time[order[i]], whole) : "");
    }
    for (int cause = 0; cause < NB_IDLE_CAUSES; cause++) {
        bool is_shown = idle && analysis->has_ready &&
                        (cause != IDLE_REMOTE || analysis->workers.ranks.count > 1 || idle[cause]);
        text_cell(table, is_shown ? SHARE(idle[cause], whole) : "");
    }
}

static void add_rank(text_table_t *table, const analysis_t *analysis, const rank_figures_t *rank)
{
    text_cell(table, word("rank %d", rank->node->rank).text);
    add_times(table, analysis, rank->time, analysis->waits.idle_by_rank[rank_index(analysis, rank)],
              rank->workers);
}

static void add_stream(text_table_t *table, const analysis_t *analysis,
                       const stream_figures_t *stream)
{
    int32_t rank = analysis->workers.ranks.items[stream->rank].node->rank;
    char description[20];
    pp_safe_text(description, sizeof description, stream->definition->description);
    word_t name = word("  %d/%d %s", rank, stream->definition->id, description);
    text_cell(table, name.text);
    add_times(table, analysis, stream->time, NULL, 1);
}

static double rank_load(const rank_figures_t *rank)
{
    return ratio((double)busy_time(rank->time), rank->workers);
}

/* Which rows a table has that has no room for them all: the busiest and the least busy. */
typedef struct {
    const rank_figures_t *ranks[2];
    const stream_figures_t *streams[2];
} extremes_t;

static extremes_t find_extremes(const analysis_t *analysis)
{
    const stream_figures_t *busiest = &analysis->workers.streams.items[analysis->workers.busiest];
    const rank_figures_t *its_rank = &analysis->workers.ranks.items[busiest->rank];
    extremes_t found = {{its_rank, its_rank}, {busiest, busiest}};
    for (size_t i = 0; i < analysis->workers.streams.count; i++) {
        const stream_figures_t *stream = &analysis->workers.streams.items[i];
        const rank_figures_t *rank = &analysis->workers.ranks.items[stream->rank];
        if (!stream->is_worker)
            continue;
        if (busy_time(stream->time) < busy_time(found.streams[1]->time))
            found.streams[1] = stream;
        if (rank_load(rank) > rank_load(found.ranks[0]))
            found.ranks[0] = rank;
        if (rank_load(rank) < rank_load(found.ranks[1]))
            found.ranks[1] = rank;
    }
    return found;
}

/* Returns how many workers it left out. */
static size_t add_workers(text_table_t *table, const analysis_t *analysis, size_t rows)
{
    extremes_t extremes = find_extremes(analysis);
    bool all_ranks = analysis->workers.ranks.count <= rows / 2;
    bool all_streams = analysis->workers.count + analysis->workers.ranks.count <= rows;
    size_t omitted = analysis->workers.count;
    for (size_t i = 0; i < analysis->workers.ranks.count; i++) {
        const rank_figures_t *rank = &analysis->workers.ranks.items[i];
        if (analysis->workers.ranks.count > 1 && rank->workers &&
            (all_ranks || rank == extremes.ranks[0] || rank == extremes.ranks[1])) {
            add_rank(table, analysis, rank);
            omitted -= rank->workers == 1;
            if (rank->workers == 1)
                continue;
        }
        for (size_t k = 0; k < rank->node->nb_streams; k++) {
            const stream_figures_t *stream =
                &analysis->workers.streams.items[rank->first_stream + k];
            if (stream->is_worker &&
                (all_streams || stream == extremes.streams[0] || stream == extremes.streams[1])) {
                add_stream(table, analysis, stream);
                omitted--;
            }
        }
    }
    return omitted;
}

void print_workers(const analysis_t *analysis, size_t rows, FILE *out)
{
    if (!analysis->workers.count || !analysis->tally.elapsed)
        return;
    word_t header = word("Workers' time|tasks|%s|runtime|comm.|%s|= task ready|+ local wait|"
                         "+ remote wait",
                         analysis->tally.has_only_calls ? "own code" : "regions",
                         analysis->diagnosis.bound == CAUSE_NO_TASKS ? "outside spans" : "idle");
    text_table_t table = {.header = header.text};
    text_cell(&table, "all");
    add_times(&table, analysis, analysis->workers.time, analysis->waits.idle,
              analysis->workers.count);
    size_t omitted = analysis->workers.count > 1 ? add_workers(&table, analysis, rows) : 0;
    text_print(&table, 0, out);
    if (analysis->workers.count == 1 || !busy_time(analysis->workers.time))
        return;
    prose_t prose = {0};
    prose_add(&prose, "Imbalance: the busiest worker works %s more than the mean",
              word_percent(analysis->workers.imbalance).text);
    if (analysis->workers.ranks.count > 1)
        prose_add(&prose, ", the busiest rank %s",
                  word_percent(analysis->workers.rank_imbalance).text);
    prose_add(&prose, omitted ? " (%s not shown)." : ".", word_count(omitted).text);
    prose_print(&prose, out);
}

void print_traffic(const analysis_t *analysis, size_t rows, FILE *out)
{
    traffic_t sum = {0};
    for (size_t i = 0; i < analysis->traffic.count; i++) {
        sum.messages += analysis->traffic.items[i].messages;
        sum.bytes += analysis->traffic.items[i].bytes;
    }
    if (!sum.messages)
        return;
    prose_t prose = {0};
    prose_add(&prose, "Traffic: %s, %s.", COUNTED(sum.messages, "message"),
              word_bytes((double)sum.bytes).text);
    for (size_t i = 0; i < analysis->traffic.count && i < rows; i++) {
        const traffic_t *pair = &analysis->traffic.items[i];
        if (analysis->traffic.count > 2 && rows == SIZE_MAX)
            prose_print(&prose, out);
        prose_add(&prose, " Rank %d to %d: %s, %s.", pair->from, pair->to,
                  word_count(pair->messages).text, word_bytes((double)pair->bytes).text);
    }
    if (analysis->traffic.count > rows)
        prose_add(&prose, " (%s)", COUNTED(analysis->traffic.count - rows, "more pair"));
    prose_print(&prose, out);
}

typedef struct {
    int64_t time;
    size_t index;
} part_t;

static int compare_parts(const void *first, const void *second)
{
    const part_t *a = first, *b = second;
    return a->time != b->time ? PP_COMPARE(b->time, a->time) : PP_COMPARE(a->index, b->index);
}

/* The largest shares of the critical path, by class or by rank. */
static void add_parts(prose_t *prose, const analysis_t *analysis, bool by_rank, size_t rows)
{
    const analysis_path_t path = ANALYSIS_CRITICAL_PATH;
    PP_ARRAY(part_t) parts = {0};
    for (size_t i = 0; i < (by_rank ? analysis->workers.ranks.count : analysis->tally.types.count);
         i++) {
        part_t part = {by_rank ? analysis->paths[path].by_rank[i].time
                               : analysis->paths[path].by_type[i].time,
                       i};
        if (part.time && !pp_array_add(&parts, part))
            break;
    }
    pp_array_sort(&parts, compare_parts);
    for (size_t i = 0; i < parts.count && i < rows; i++) {
        size_t index = parts.items[i].index;
        word_t name = by_rank ? word("rank %d", analysis->workers.ranks.items[index].node->rank)
                              : word_name(analysis->tally.types.items[index].type->name, 48);
        const char *first = by_rank ? "; " : " It is ";
        prose_add(prose, "%s%s %s%s", i ? ", " : first,
                  SHARE(parts.items[i].time, analysis->paths[path].total.time),
                  by_rank ? "on " : "", name.text);
    }
    pp_array_free(&parts);
}

static void add_path_head(prose_t *prose, const analysis_t *analysis, const char *title,
                          const path_t *path)
{
    prose_add(prose, "%s%s: %s", title, path->incomplete ? " (incomplete)" : "",
              COUNTED(path->total.tasks, analysis->tally.has_only_calls ? "part" : "task"));
    if (path->rank_changes)
        prose_add(prose, ", %s of rank", COUNTED(path->rank_changes, "change"));
}

void print_paths(const analysis_t *analysis, size_t rows, FILE *out)
{
    const path_t *critical = &analysis->paths[ANALYSIS_CRITICAL_PATH];
    const path_t *real = &analysis->paths[ANALYSIS_REAL_PATH];
    if (analysis->diagnosis.bound == CAUSE_NO_TASKS || !analysis->tally.elapsed)
        return;
    if (!analysis->has_graph) {
        bool is_parsec = !analysis->workers.ranks.items[0].node->format_version;
        fprintf(out, "No links between tasks, so no critical path%s.\n",
                is_parsec ? ": give --dot, or from PaRSEC 3.0 on use parsec-prof run" : "");
        return;
    }
    prose_t prose = {0};
    add_path_head(&prose, analysis, "Critical path", critical);
    prose_add(&prose, ", %s; average parallelism %s.", TIME(critical->total.time),
              word_parallelism(analysis).text);
    add_parts(&prose, analysis, false, rows);
    if (analysis->workers.ranks.count > 1)
        add_parts(&prose, analysis, true, rows);
    prose_add(&prose, critical->total.time ? "." : "");
    if (analysis->losses.lacks_links)
        prose_add(&prose, " The true path may be longer: DTD's graph does not show that a writer "
                          "waits for earlier readers, nor when a task was inserted.");
    if (analysis->losses.untraced_tasks)
        prose_add(&prose,
                  " The graph also has %s of classes that PaRSEC does not trace, which count for "
                  "no time.",
                  COUNTED(analysis->losses.untraced_tasks, "task"));
    prose_print(&prose, out);
    add_path_head(&prose, analysis, "Real path", real);
    const int64_t *delays = analysis->waits.delays, elapsed = analysis->tally.elapsed;
    prose_add(&prose, "; %s in %s, %s runtime, %s queued", SHARE(real->total.time, elapsed),
              analysis->tally.has_only_calls ? "own code" : "tasks",
              SHARE(delays[DELAY_RUNTIME], elapsed), SHARE(delays[DELAY_QUEUED], elapsed));
    prose_add(&prose, ", %s messages.", SHARE(delays[DELAY_MESSAGE], elapsed));
    prose_print(&prose, out);
}

static word_t describe_prediction(const analysis_t *analysis, const prediction_t *prediction)
{
    prose_t prose = {0};
    if (prediction->workers)
        prose_add(&prose, "%s%s", COUNTED(prediction->workers, "worker"),
                  analysis->workers.ranks.count > 1 ? " a rank" : "");
    for (size_t i = 0; prediction->sped_up && i < analysis->options.nb_speedups; i++)
        prose_add(&prose, "%s%s %g times as fast", prose.length ? ", " : "",
                  NAME(analysis->options.speedups[i].pattern), analysis->options.speedups[i].value);
    return text_fit(prose.length ? prose.text : "nothing changed (a check of the model)", 64);
}

void print_predictions(const analysis_t *analysis, size_t rows, FILE *out)
{
    text_table_t table = {.header = "What if|predicted|speed-up on the run"};
    for (size_t i = 0; i < analysis->predictions.count && i < rows; i++) {
        const prediction_t *prediction = &analysis->predictions.items[i];
        text_cell(&table, describe_prediction(analysis, prediction).text);
        text_cell(&table, TIME(prediction->elapsed));
        text_cell(
            &table,
            word_number(ratio((double)analysis->tally.elapsed, (double)prediction->elapsed)).text);
    }
    text_print(&table, 0, out);
    prose_t prose = {0};
    if (analysis->predictions.count)
        prose_add_assumptions(&prose, analysis);
    prose_print(&prose, out);
}
