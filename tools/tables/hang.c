/* What the report says of a run that was cut off while workers waited: who waits for whom. */
#include "tools/tables/report.h"

#include <ctype.h>

enum { CYCLE_SHOWN = 4, PLACES_SHOWN = 3, HOLDUPS_SHOWN = 3 };

static const stream_figures_t *stream_at(const analysis_t *analysis, uint32_t stream)
{
    return &analysis->workers.streams.items[stream];
}

static const dbp_node_t *node_of(const analysis_t *analysis, uint32_t stream)
{
    return analysis->workers.ranks.items[stream_at(analysis, stream)->rank].node;
}

word_t word_worker(const analysis_t *analysis, uint32_t stream)
{
    const dbp_node_t *node = node_of(analysis, stream);
    int32_t thread = stream_at(analysis, stream)->definition->id;
    if (analysis->workers.ranks.count == 1 && node->nb_ranks <= 1)
        return word("thread %d", thread);
    return node->nb_streams == 1 ? word("rank %d", node->rank)
                                 : word("thread %d of rank %d", thread, node->rank);
}

static word_t word_numbers(const awaited_t *awaited)
{
    word_t list = {0};
    for (uint32_t i = 0; i < awaited->nb_runs; i++) {
        number_run_t run = awaited->runs[i];
        list = word("%s%s%d", list.text, i ? "," : "", run.first);
        if (run.last > run.first)
            list = word("%s%c%d", list.text, run.last > run.first + 1 ? '-' : ',', run.last);
    }
    if (awaited->nb_listed == awaited->count)
        return list;
    return word("%s and %s more", list.text, word_count(awaited->count - awaited->nb_listed).text);
}

word_t word_awaited(const awaited_t *awaited)
{
    const char *plural = awaited->count > 1 ? "s" : "";
    switch (awaited->kind) {
    case AWAITS_RANKS:
        return word("rank%s %s", plural, word_numbers(awaited).text);
    case AWAITS_ANY_RANK:
        return word("any of rank%s %s", plural, word_numbers(awaited).text);
    case AWAITS_UNTRACED_RANK:
        return word("rank %s (not traced)", word_numbers(awaited).text);
    case AWAITS_THREADS:
        return word("thread%s %s", plural, word_numbers(awaited).text);
    case AWAITS_NOBODY:
        return word("nobody");
    default:
        return word("unknown");
    }
}

static word_t capitalised(word_t text)
{
    text.text[0] = (char)toupper((unsigned char)text.text[0]);
    return text;
}

static void start_sentence(prose_t *prose)
{
    prose_add(prose, "%s", prose->length && prose->text[prose->length - 1] != ' ' ? " " : "");
}

/* As " for rank 1 in MPI_Recv in main (ring.c:8) for 3.00 s". */
static void add_wait(prose_t *prose, const analysis_t *analysis, const blocked_t *wait)
{
    awaited_kind_t kind = wait->awaited.kind;
    if (kind != AWAITS_NOBODY && kind != AWAITS_UNKNOWN)
        prose_add(prose, " for %s", word_awaited(&wait->awaited).text);
    prose_add(prose, " in ");
    prose_add_place(prose, analysis, wait->place);
    prose_add(prose, " for %s%s", TIME(wait->duration),
              kind == AWAITS_NOBODY ? ", though all have arrived" : "");
}

static void say_cycle(prose_t *prose, const analysis_t *analysis)
{
    const hang_t *hang = &analysis->hang;
    const blocked_t *waits = hang->blocked.items, *first = &waits[hang->cycle], *wait = first;
    size_t length = 0;
    prose_add(prose, "The cycle:");
    do {
        bool is_last = &waits[wait->next] == first;
        if (is_last && length >= CYCLE_SHOWN)
            prose_add(prose, ", then %s more", word_count(length - CYCLE_SHOWN + 1).text);
        if (length < CYCLE_SHOWN - 1 || is_last) {
            prose_add(prose, "%s %s%s",
                      !length   ? ""
                      : is_last ? ", and"
                                : ",",
                      word_worker(analysis, wait->stream).text, length ? "" : " waits");
            add_wait(prose, analysis, wait);
        }
        length++;
        wait = &waits[wait->next];
    } while (wait != first);
    prose_add(prose, ".");
    if (hang->nb_cycles > 1)
        prose_add(prose, " There %s %s.", hang->nb_cycles > 2 ? "are" : "is",
                  COUNTED(hang->nb_cycles - 1, "more cycle"));
}

static bool is_among(uint32_t place, const uint32_t *places, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (places[i] == place)
            return true;
    return false;
}

/* For each of the first places, the longest wait outside the cycles stands for all there. */
static void say_other_waits(prose_t *prose, const analysis_t *analysis)
{
    uint32_t said[PLACES_SHOWN];
    for (size_t nb_said = 0;; nb_said++) {
        const blocked_t *longest = NULL;
        size_t left = 0, there = 0;
        EACH (wait, analysis->hang.blocked)
            if (!wait->is_in_cycle && !is_among(wait->place, said, nb_said)) {
                left++;
                longest = !longest || wait->duration > longest->duration ? wait : longest;
            }
        if (!longest)
            return;
        start_sentence(prose);
        if (nb_said == PLACES_SHOWN) {
            prose_add(prose, "%s more %s elsewhere.", word_count(left).text,
                      left > 1 ? "wait" : "waits");
            return;
        }
        EACH (wait, analysis->hang.blocked)
            there += !wait->is_in_cycle && wait->place == longest->place;
        said[nb_said] = longest->place;
        prose_add(prose, "%s waits", capitalised(word_worker(analysis, longest->stream)).text);
        add_wait(prose, analysis, longest);
        if (there > 1)
            prose_add(prose, ", and %s more %s there", word_count(there - 1).text,
                      there > 2 ? "wait" : "waits");
        prose_add(prose, ".");
    }
}

static void say_holdup(prose_t *prose, const analysis_t *analysis, const holdup_t *holdup)
{
    int32_t rank = analysis->workers.ranks.items[holdup->rank].node->rank;
    if (holdup->kind == HOLDUP_FINISHED) {
        prose_add(prose, " Rank %d has already finished.", rank);
    } else if (holdup->kind == HOLDUP_DIED) {
        prose_add(prose, " Rank %d crashed or was killed: its trace ends %s before the last.", rank,
                  TIME(holdup->duration));
    } else {
        prose_add(prose, " %s does not wait: for %s it has been in ",
                  capitalised(word_worker(analysis, holdup->stream)).text, TIME(holdup->duration));
        if (holdup->place == NONE || holdup->is_after)
            prose_add(prose, "its own code%s", holdup->is_after ? " after " : "");
        if (holdup->place != NONE)
            prose_add_place(prose, analysis, holdup->place);
        prose_add(prose, ".");
    }
}

static void say_who_waits(prose_t *prose, const analysis_t *analysis)
{
    const hang_t *hang = &analysis->hang;
    if (hang->nb_cycles)
        say_cycle(prose, analysis);
    say_other_waits(prose, analysis);
    for (size_t i = 0; i < hang->holdups.count && i < HOLDUPS_SHOWN; i++)
        say_holdup(prose, analysis, &hang->holdups.items[i]);
    if (hang->holdups.count > HOLDUPS_SHOWN)
        prose_add(prose, " Of those that are waited for, %s more also do not wait.",
                  word_count(hang->holdups.count - HOLDUPS_SHOWN).text);
}

static const char *repair_of_deadlock(const analysis_t *analysis)
{
    const blocked_t *waits = analysis->hang.blocked.items, *first = &waits[analysis->hang.cycle];
    bool has_lock = false, has_barrier = false, has_collective = false, has_message = false;
    const blocked_t *wait = first;
    do {
        const dbp_type_t *type = type_of_place(&analysis->tally, wait->place);
        if (kind_of(type) == PARSEC_PROF_KIND_LOCK)
            has_lock = true;
        else if (is_team_meeting(type))
            has_barrier = true;
        else if (!is_collective(type))
            has_message = true;
        else if (!(type->traits & PARSEC_PROF_TYPE_SHUTDOWN))
            has_collective = true;
        wait = &waits[wait->next];
    } while (wait != first);
    if (has_lock)
        return has_barrier || has_collective || has_message
                   ? "Release the lock before waiting for others."
                   : "Take the locks in the same order on all threads, and none twice.";
    if (has_collective)
        return "Make all ranks of a communicator call the same collectives in the same order, and "
               "none before a message that another rank needs first.";
    if (has_message)
        return "Check that each send has its receive, with the same tag and communicator. Where "
               "ranks exchange messages, let one side receive first, or use non-blocking calls.";
    return "Make all threads of a team pass the same barriers.";
}

void advise_hang(prose_t *prose, const analysis_t *analysis, const finding_t *finding)
{
    say_who_waits(prose, analysis);
    if (finding->cause == CAUSE_DEADLOCK)
        prose_add(prose, " %s", repair_of_deadlock(analysis));
    else if (analysis->hang.holdups.count)
        prose_add(prose, " Find out why a rank ended while others still needed it.");
    else
        prose_add(prose, " The trace shows no cycle: look at what should end these waits.");
}

void prose_add_hang(prose_t *prose, const analysis_t *analysis)
{
    const hang_t *hang = &analysis->hang;
    size_t nb_stuck = 0;
    int64_t shortest = INT64_MAX;
    EACH (wait, hang->blocked)
        if (wait->is_stuck) {
            nb_stuck++;
            shortest = least(shortest, wait->duration);
        }
    prose_add(prose, "The run %s: %s %s been blocked for %s%s, and %s.",
              hang->nb_cycles ? "is in a deadlock" : "hangs", COUNTED(nb_stuck, "worker"),
              nb_stuck > 1 ? "have" : "has", nb_stuck > 1 ? "at least " : "", TIME(shortest),
              hang->nb_cycles ? "the waits form a cycle" : "none is busy");
}

void prose_add_break_off(prose_t *prose, const analysis_t *analysis)
{
    if (has_hung(analysis) || !analysis->losses.incomplete_ranks || !analysis->losses.nb_open_spans)
        return;
    if (analysis->hang.blocked.count) {
        prose_add(prose, "The trace breaks off, and shows no hang. ");
        say_who_waits(prose, analysis);
    } else {
        prose_add(prose, "The trace breaks off with %s open: look there for a hang or a crash.",
                  COUNTED(analysis->losses.nb_open_spans, "span"));
    }
    prose_add(prose, " The rest is only about the spans that ended. ");
}

#define BLOCKED_COLUMNS(X)                                                                         \
    X("rank", INT32, node_of(analysis, wait->stream)->rank)                                        \
    X("stream", INT32, stream_at(analysis, wait->stream)->definition->id)                          \
    X("where", TEXT, where.text)                                                                   \
    X("since_ns", INT64, wait->since)                                                              \
    X("duration_ns", INT64, wait->duration)                                                        \
    X("waits_for", TEXT, awaited.text)                                                             \
    X("stuck", BOOLEAN, wait->is_stuck)                                                            \
    X("in_cycle", BOOLEAN, wait->is_in_cycle)

void list_blocked(sink_t *sink, const void *subject)
{
    const analysis_t *analysis = subject;
    BEGIN_TABLE(sink, BLOCKED_COLUMNS);
    EACH (wait, analysis->hang.blocked) {
        prose_t where = {.is_data = true};
        prose_add_place(&where, analysis, wait->place);
        word_t awaited = word_awaited(&wait->awaited);
        ADD_ROW(sink, BLOCKED_COLUMNS);
    }
}
