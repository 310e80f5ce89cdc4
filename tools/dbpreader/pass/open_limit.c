/* Keeps the number of open spans within DBP_MAX_OPEN_SPANS. A rank that reaches it most likely has
 * begins without ends, so the oldest spans of the types that have the most are given up: they
 * become errors, as they would at the end of the trace. Long spans of other types still find their
 * ends. The choice depends on the records alone, so both passes give up the same spans.
 */
#include "tools/dbpreader/pass/pass.h"

#include <errno.h>
#include <sys/param.h>

/* A quarter of the crowded types' spans go, and one in this many is looked at to find which. */
enum { SHARE_GIVEN_UP = 4, SAMPLE_STEP = 1024 };

/* Marks the types that have at least half the mean number of open spans. Together they have more
 * than half of all. */
static bool find_crowded_types(const pass_t *pass, bool *is_crowded)
{
    size_t nb_types = pass->run->types.count, nb_present = 0;
    size_t *counts = calloc(nb_types, sizeof *counts);
    if (!counts)
        return false;
    for (size_t i = 0; i < pass->rank->streams.count; i++)
        for (entry_t *at = pass->pairing.stacks[i].newest; at; at = at->lists[BY_STREAM].older)
            nb_present += counts[at->item.span.type]++ == 0;
    for (size_t type = 0; type < nb_types; type++)
        is_crowded[type] = 2 * counts[type] * nb_present >= pass->pairing.nb_open;
    free(counts);
    return true;
}

static int by_value(const void *left, const void *right)
{
    return PP_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* The position in the window of the newest span to give up. */
static uint64_t find_last_position(const pass_t *pass, const bool *is_crowded, uint64_t *samples)
{
    size_t seen = 0, count = 0;
    for (size_t i = 0; i < pass->rank->streams.count; i++)
        for (entry_t *at = pass->pairing.stacks[i].newest; at; at = at->lists[BY_STREAM].older)
            if (is_crowded[at->item.span.type] && seen++ % SAMPLE_STEP == 0)
                samples[count++] = at->position;
    qsort(samples, count, sizeof *samples, by_value);
    return samples[count / SHARE_GIVEN_UP];
}

static int give_up(pass_t *pass, entry_t *entry)
{
    int status = pass->mode == PASS_LOOKAHEAD ? dbp_lookahead_record(pass, entry) : 0;
    pass->has_given_up[entry->item.span.type] = true;
    dbp_pairing_remove(&pass->pairing, entry);
    dbp_entry_release(&pass->window, entry);
    return status;
}

static int give_up_until(pass_t *pass, const bool *is_crowded, uint64_t last_position)
{
    int status = 0;
    for (size_t i = 0; i < pass->rank->streams.count; i++) {
        for (entry_t *at = pass->pairing.stacks[i].newest, *older; at && status == 0; at = older) {
            older = at->lists[BY_STREAM].older;
            if (is_crowded[at->item.span.type] && at->position <= last_position)
                status = give_up(pass, at);
        }
    }
    return status;
}

int dbp_open_limit_make_room(pass_t *pass, const event_t *begin)
{
    size_t nb_types = pass->run->types.count;
    bool *is_crowded = calloc(nb_types, sizeof *is_crowded);
    uint64_t *samples = calloc(pass->pairing.nb_open / SAMPLE_STEP + 1, sizeof *samples);
    if (!pass->has_given_up)
        pass->has_given_up = calloc(nb_types, sizeof *pass->has_given_up);
    pass->end = MAX(pass->end, begin->time);
    int status = -ENOMEM;
    if (is_crowded && samples && pass->has_given_up && find_crowded_types(pass, is_crowded))
        status = give_up_until(pass, is_crowded, find_last_position(pass, is_crowded, samples));
    free(is_crowded);
    free(samples);
    return status;
}

void dbp_open_limit_check_end(pass_t *pass, const event_t *end)
{
    if (pass->mode != PASS_READ || !pass->has_given_up || !pass->has_given_up[end->identity.type])
        return;
    pass->has_given_up[end->identity.type] = false; /* One message is enough. */
    pass->run->is_whole = false;
    dbp_say(pass->run->options, DBP_LEVEL_PROBLEM,
            "%s: more than %d spans were open at once, so the oldest of \"%.80s\" were not paired "
            "with their ends",
            pass->rank->input->path, DBP_MAX_OPEN_SPANS, end->type->type.name);
}
