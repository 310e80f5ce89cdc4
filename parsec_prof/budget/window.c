/* A type is short if recording its spans takes more than the budget of their own time, and frequent
 * if it takes a fair share of the whole budget. Of the types that are both, the most frequent go
 * first, until the rest fits. */
#include "parsec_prof/budget/budget.h"

#include "parsec_prof/dictionary/dictionary.h"
#include "parsec_prof/format/joint.h"
#include "parsec_prof/format/words.h"

#include <stdlib.h>

enum {
    MAX_OPEN = 64,   /* begins that wait for their end; older ones give way */
    MAX_CHOSEN = 64, /* from one window */
    MIN_SPANS = 16,  /* to judge a type by */
    FAIR_SHARE = 64  /* one part in so many */
};

typedef struct {
    uint32_t events, spans;
    uint32_t timed; /* spans that also ended here, and marks */
    bool is_seen;
    uint64_t ticks; /* of those that were timed */
} usage_t;

typedef struct {
    uint64_t id, time;
    uint32_t type; /* 0 once it has ended */
} open_t;

struct pp_window {
    double budget, cost;
    uint64_t events, first, last;
    open_t open[MAX_OPEN];
    unsigned top;
    int chosen[MAX_CHOSEN + 1];
    size_t nb_seen;
    int seen[PARSEC_PROF_MAX_TYPES + 1];
    usage_t usage[PARSEC_PROF_MAX_TYPES + 1]; /* only the pages of keys in use take memory */
};

pp_window_t *pp_window_new(double budget, double cost)
{
    pp_window_t *window = calloc(1, sizeof *window);
    if (window) {
        window->budget = budget;
        window->cost = cost;
    }
    return window;
}

static void end_span(pp_window_t *window, const pp_record_t *end)
{
    for (unsigned level = 0; level < MAX_OPEN; level++) {
        open_t *open = &window->open[(window->top - level) % MAX_OPEN];
        if (open->type == end->type && open->id == end->id) {
            window->usage[end->type].timed++;
            window->usage[end->type].ticks += (uint64_t)end->time - open->time;
            open->type = 0;
            window->top -= level == 0;
            return;
        }
    }
}

static void take(pp_window_t *window, const pp_record_t *record, bool is_charged)
{
    unsigned kind = record->kind;
    if (window->events == 0)
        window->first = record->time;
    window->last = record->time;
    window->events += is_charged;
    if (kind > PP_READY)
        return;
    uint32_t type = record->type & PP_WORD_TYPE_MASK; /* a corrupt chunk can name any other */
    usage_t *usage = &window->usage[type];
    if (!usage->is_seen)
        window->seen[window->nb_seen++] = (int)type;
    usage->is_seen = true;
    usage->events += is_charged;
    if (kind == PP_BEGIN || kind == PP_RESUME) {
        usage->spans++;
        window->open[++window->top % MAX_OPEN] = (open_t){record->id, record->time, type};
    } else if (pp_kind_ends(kind)) {
        end_span(window, record);
    } else if (kind == PP_MARK) {
        usage->spans++;
        usage->timed++;
    }
}

/* It costs one event, which the inner task causes. The other's half only counts for its time. */
static void take_joint(pp_window_t *window, pp_record_t record, pp_known_t *known)
{
    pp_record_t plain[2];
    uint64_t words[PP_LINK_RANKS];
    unsigned count = pp_joint_split(record, known, plain, words);
    for (unsigned i = 0; i < count; i++)
        take(window, &plain[i], plain[i].kind != PP_SUSPEND && plain[i].kind != PP_RESUME);
}

static void scan(pp_window_t *window, const uint64_t *at, const uint64_t *end)
{
    for (size_t i = 0; i < window->nb_seen; i++)
        window->usage[window->seen[i]] = (usage_t){0};
    memset(window->open, 0, sizeof window->open);
    window->events = window->first = window->last = window->nb_seen = 0;
    pp_word_state_t now = {0};
    pp_known_t known = {0};
    for (uint64_t head; at < end && (at = pp_words_get(at, end, &now, &head));) {
        size_t words = pp_words_count(head, now.context);
        if (words > (size_t)(end - at))
            break;
        pp_record_t record = {.time = (int64_t)now.time,
                              .id = now.id,
                              .payload = at,
                              .size = 8 * words,
                              .type = head >> PP_WORD_TYPE_SHIFT & PP_WORD_TYPE_MASK,
                              .kind = head & PP_WORD_KIND};
        if (pp_kind_is_joint(record.kind))
            take_joint(window, record, &known);
        else
            take(window, &record, true);
        at += words;
    }
}

/* Spans that mostly end elsewhere cannot be timed here, and a scope must be seen to open. */
static bool is_candidate(const pp_window_t *window, int type, double allowed)
{
    const usage_t *usage = &window->usage[type];
    if (usage->timed < MIN_SPANS || usage->timed < usage->spans / 2 ||
        pp_type_state(type) & PP_TYPE_OPENS)
        return false;
    double cost = window->cost * usage->events;
    return cost > allowed / FAIR_SHARE &&
           cost / usage->spans > window->budget * (double)usage->ticks / usage->timed;
}

/* 0 if there is none. */
static int most_frequent(const pp_window_t *window, double allowed)
{
    int best = 0;
    for (size_t i = 0; i < window->nb_seen; i++) {
        int type = window->seen[i];
        if ((!best || window->usage[type].events > window->usage[best].events) &&
            is_candidate(window, type, allowed))
            best = type;
    }
    return best;
}

const int *pp_window_weigh(pp_window_t *window, const uint64_t *at, const uint64_t *end)
{
    scan(window, at, end);
    double allowed = window->budget * (double)(window->last - window->first);
    size_t count = 0;
    for (int type; count < MAX_CHOSEN && window->cost * (double)window->events > allowed &&
                   (type = most_frequent(window, allowed));) {
        window->chosen[count++] = type;
        window->events -= window->usage[type].events;
        window->usage[type] = (usage_t){0};
    }
    window->chosen[count] = 0;
    return window->chosen;
}
