/* Words what is missing from a run. Only the first few problems of each kind get a message. */
#include "base/text/parse.h"
#include "tools/dbpreader/labels.h"
#include "tools/dbpreader/run/run.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { MAX_SHOWN = 20, MAX_OPEN_SPANS_SHOWN = 100, MAX_LIST = 100 };

int dbp_problem_of_run(dbp_run_t *run, const char *format, ...)
{
    char text[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    run->is_whole = false;
    if (run->tally.damage++ < MAX_SHOWN)
        dbp_say(run->options, DBP_LEVEL_PROBLEM, "%s", text);
    /* A long path is what makes a text too long, and it comes first. */
    size_t length = strlen(text);
    const char *reason =
        pp_names_keep(&run->texts, text + (length > DBP_MAX_REASON ? length - DBP_MAX_REASON : 0));
    return reason && pp_array_add(&run->errors, reason) ? 0 : -ENOMEM;
}

/* A rank whose file cannot be read has a message of its own. */
static bool is_expected(const dbp_run_t *run, int32_t rank)
{
    for (size_t i = 0; i < run->inputs->unreadable.count && run->inputs->runs.count == 1; i++)
        if (run->inputs->unreadable.items[i].rank == rank)
            return false;
    const char *traced = run->files->traces->identity.traced_ranks;
    return (!*traced || pp_list_has(traced, rank) != 0) &&
           (!run->options->ranks || pp_list_has(run->options->ranks, rank) == 1);
}

typedef struct {
    char text[MAX_LIST + 32];
    size_t length, count;
} rank_list_t;

static void list_range(rank_list_t *list, int32_t first, int32_t last)
{
    char *end = list->text + list->length;
    size_t room = sizeof list->text - list->length;
    const char *comma = list->count ? "," : "";
    if (list->length >= MAX_LIST)
        snprintf(end, room, ",...");
    else if (first == last)
        list->length += (size_t)snprintf(end, room, "%s%d", comma, first);
    else
        list->length += (size_t)snprintf(end, room, "%s%d-%d", comma, first, last);
    list->count += (size_t)(last - first) + 1;
}

static void list_expected(const dbp_run_t *run, rank_list_t *list, int32_t from, int32_t to)
{
    for (int32_t rank = from; rank < to; rank++) {
        int32_t first = rank;
        while (rank < to && is_expected(run, rank))
            rank++;
        if (rank > first)
            list_range(list, first, rank - 1);
    }
}

/* PaRSEC's files do not give the number of ranks: only holes show, and one file alone has none. */
int dbp_problem_missing_ranks(dbp_run_t *run)
{
    const input_run_t *files = run->files;
    int32_t next = 0, nb_ranks = 0;
    rank_list_t list = {0};
    if (files->count == 1 && files->traces->identity.nb_ranks <= 0)
        return 0;
    for (size_t i = 0; i < files->count; i++) {
        const source_identity_t *identity = &files->traces[i].identity;
        list_expected(run, &list, next, identity->rank);
        next = identity->rank + 1;
        nb_ranks = identity->nb_ranks > nb_ranks ? identity->nb_ranks : nb_ranks;
    }
    list_expected(run, &list, next, nb_ranks);
    if (!list.count)
        return 0;
    bool one = list.count == 1;
    return dbp_problem_of_run(run,
                              "%s: %s %s %s missing from this run; give %s, or choose with --ranks",
                              files->traces->path, one ? "rank" : "ranks", list.text,
                              one ? "is" : "are", one ? "its file" : "their files");
}

/* The ranks of a job often miss the same thing, so a sentence is shown for the first that has it.
 */
int dbp_problem_missed(dbp_run_t *run)
{
    pp_map_t seen = PP_MAP(const char *, bool);
    bool has_memory = true;
    for (size_t i = 0; i < run->ranks.count && has_memory; i++) {
        const rank_t *rank = &run->ranks.items[i];
        for (size_t j = 0; j < rank->missed.count && has_memory; j++) {
            bool is_new;
            run->is_whole = false;
            has_memory = pp_map_put(&seen, &rank->missed.items[j], &is_new);
            if (has_memory && is_new && run->tally.damage++ < MAX_SHOWN)
                dbp_say(run->options, DBP_LEVEL_PROBLEM, "%s: missed: %s", rank->input->path,
                        rank->missed.items[j]);
        }
    }
    pp_map_free(&seen);
    return has_memory ? 0 : -ENOMEM;
}

void dbp_problem_damage(dbp_run_t *run, rank_t *rank, const damage_t *damage)
{
    char stream[32] = "", offset[32] = "";
    run->is_whole = false;
    rank->node.is_complete = 0;
    rank->node.is_recovered &= damage == rank->damage.items;
    if (run->tally.damage++ >= MAX_SHOWN)
        return;
    if (damage->stream >= 0)
        snprintf(stream, sizeof stream, ", stream %d", damage->stream);
    if (damage->offset >= 0)
        snprintf(offset, sizeof offset, ", offset %" PRId64, damage->offset);
    dbp_say(run->options, DBP_LEVEL_PROBLEM, "%s%s%s: %s", rank->input->path, stream, offset,
            damage->reason);
}

void dbp_problem_open_span(dbp_run_t *run, const rank_t *rank, const dbp_span_t *span, int64_t end)
{
    if (rank->finished) {
        run->tally.unpaired++;
    } else if (run->tally.open_spans++ < MAX_OPEN_SPANS_SHOWN) {
        dbp_say(run->options, DBP_LEVEL_PROBLEM,
                "%s: still open: %s, id %" PRIu64 ", on stream %d (%s), since %.6f s, for %.3f s",
                rank->input->path, run->types.items[span->type].type.name, span->id, span->stream,
                rank->streams.items[span->stream].description, (double)span->begin / 1e9,
                (double)(end - span->begin) / 1e9);
    }
}

void dbp_problem_dropped(dbp_run_t *run, rank_t *rank)
{
    run->is_whole = false;
    if (run->tally.losses++ < MAX_SHOWN)
        dbp_say(run->options, DBP_LEVEL_PROBLEM,
                "%s: the recorder dropped %" PRIu64 " event%s; `dbpreader check` says when and why",
                rank->input->path, rank->node.nb_dropped, pp_plural(rank->node.nb_dropped));
}

static void sum_up(const dbp_run_t *run, dbp_level_t level, uint64_t count, uint64_t shown,
                   const char *noun, const char *rest)
{
    if (count > shown)
        dbp_say(run->options, level, "%" PRIu64 " %s%s %s; `dbpreader check` lists %s",
                count - shown, noun, pp_plural(count - shown), rest, count == 1 ? "it" : "them");
}

void dbp_problem_sum_up(dbp_run_t *run)
{
    const struct tally *tally = &run->tally;
    sum_up(run, DBP_LEVEL_PROBLEM, tally->damage, MAX_SHOWN, "more problem", "turned up");
    sum_up(run, DBP_LEVEL_PROBLEM, tally->open_spans, MAX_OPEN_SPANS_SHOWN, "more span",
           "stayed open");
    sum_up(run, DBP_LEVEL_PROBLEM, tally->losses, MAX_SHOWN, "more rank", "dropped events");
    sum_up(run, DBP_LEVEL_NOTE, tally->unpaired, 0, "event", "could not be paired");
    run->tally = (struct tally){0};
}
