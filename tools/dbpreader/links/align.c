/* Estimates the ranks' clock offsets from their messages.
 *
 * The quickest message from one rank to another bounds the difference of their offsets. Where
 * messages go both ways, the first estimate takes the two quickest to be equally quick. Then each
 * receiver is moved later until no message arrives before it was sent. Where no constant offsets
 * can do that, all messages get the same slack. */
#include "tools/dbpreader/links/links.h"
#include "tools/dbpreader/pass/pass.h"
#include "tools/dbpreader/run/clock.h"

#include <errno.h>
#include <inttypes.h>

typedef struct {
    dbp_run_t *run;
    PP_ARRAY(route_t) routes;
    int64_t *estimate, *shift;
} alignment_t;

static int read_ranks(dbp_run_t *run)
{
    int status = 0;
    for (size_t i = 0; i < run->ranks.count && status == 0; i++) {
        pass_t *pass;
        const dbp_item_t *item;
        status = dbp_pass_open(run, &run->ranks.items[i], PASS_SILENT, &pass);
        while (status >= 0 && (status = dbp_pass_next(pass, &item)) > 0)
            continue;
        dbp_pass_close(pass);
    }
    run->next_row = 0;
    return status;
}

static int by_rank(const void *key, const void *rank)
{
    return PP_COMPARE(*(const int32_t *)key, ((const rank_t *)rank)->node.rank);
}

/* The rank is one that was read. */
static uint32_t index_of(const dbp_run_t *run, int32_t number)
{
    const rank_t *rank =
        bsearch(&number, run->ranks.items, run->ranks.count, sizeof *rank, by_rank);
    return (uint32_t)(rank - run->ranks.items);
}

static int by_ends(const void *left, const void *right)
{
    const route_t *a = left, *b = right;
    return a->from != b->from ? PP_COMPARE(a->from, b->from) : PP_COMPARE(a->to, b->to);
}

static int find_routes(alignment_t *alignment)
{
    dbp_link_t link;
    bool is_whole;
    int status;
    while ((status = dbp_links_next_message(alignment->run->links, &link, &is_whole)) > 0) {
        if (!is_whole || link.from.rank == link.to.rank)
            continue;
        route_t route = {index_of(alignment->run, link.from.rank),
                         index_of(alignment->run, link.to.rank),
                         dbp_bounded(link.to.time - link.from.time)};
        size_t count = alignment->routes.count;
        route_t *last = count ? &alignment->routes.items[count - 1] : NULL;
        if (last && by_ends(last, &route) == 0)
            last->delay = route.delay < last->delay ? route.delay : last->delay;
        else if (!pp_array_add(&alignment->routes, route))
            return -ENOMEM;
    }
    pp_array_sort(&alignment->routes, by_ends);
    return status;
}

static bool share_a_clock(const rank_t *a, const rank_t *b)
{
    const char *boot = a->input->identity.boot_id;
    return (*boot && boot == b->input->identity.boot_id) ||
           (a->clock.points.count && b->clock.points.count);
}

static size_t first_route(const alignment_t *alignment, uint32_t from)
{
    size_t low = 0, high = alignment->routes.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (alignment->routes.items[middle].from < from)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const route_t *way_back(const alignment_t *alignment, const route_t *route)
{
    return bsearch(&(route_t){route->to, route->from, 0}, alignment->routes.items,
                   alignment->routes.count, sizeof *route, by_ends);
}

/* Goes breadth first from `root` along two-way routes, which keeps the chains of estimates short.
 */
static void estimate_from(alignment_t *alignment, uint32_t root, uint32_t *queue, bool *is_placed)
{
    const rank_t *ranks = alignment->run->ranks.items;
    const route_t *routes = alignment->routes.items;
    size_t nb_routes = alignment->routes.count, count = 1;
    queue[0] = root;
    is_placed[root] = true;
    for (size_t next = 0; next < count; next++) {
        uint32_t from = queue[next];
        for (size_t i = first_route(alignment, from); i < nb_routes && routes[i].from == from;
             i++) {
            uint32_t to = routes[i].to;
            const route_t *back = way_back(alignment, &routes[i]);
            if (!back || is_placed[to])
                continue;
            int64_t lag =
                share_a_clock(&ranks[from], &ranks[to]) ? 0 : (back->delay - routes[i].delay) / 2;
            alignment->estimate[to] = dbp_bounded(alignment->estimate[from] + lag);
            is_placed[to] = true;
            queue[count++] = to;
        }
    }
}

/* Bellman-Ford. False if no offsets keep every message from being more than `slack` early. */
static bool delay_receivers(alignment_t *alignment, int64_t slack)
{
    int64_t *shift = alignment->shift;
    memcpy(shift, alignment->estimate, alignment->run->ranks.count * sizeof *shift);
    for (size_t round = 0; round <= alignment->run->ranks.count; round++) {
        bool moved = false;
        for (size_t i = 0; i < alignment->routes.count; i++) {
            const route_t *route = &alignment->routes.items[i];
            int64_t least = dbp_bounded(shift[route->from] - route->delay - slack);
            moved |= shift[route->to] < least;
            shift[route->to] = shift[route->to] < least ? least : shift[route->to];
        }
        if (!moved)
            return true;
    }
    return false;
}

/* No offsets change the time of a round trip, so one that is negative shows the least slack. */
static int64_t least_slack(const alignment_t *alignment)
{
    int64_t slack = 0;
    for (size_t i = 0; i < alignment->routes.count; i++) {
        const route_t *route = &alignment->routes.items[i], *back = way_back(alignment, route);
        int64_t half = back ? (1 - route->delay - back->delay) / 2 : 0;
        slack = half > slack ? half : slack;
    }
    return slack;
}

/* Returns the slack that it took. Longer cycles may need more than the round trips. */
static int64_t find_shifts(alignment_t *alignment)
{
    enum { FIRST_STEP_NS = 100 };
    int64_t slack = least_slack(alignment);
    while (!delay_receivers(alignment, slack) && slack < DBP_MAX_TIME)
        slack = dbp_bounded(2 * slack + FIRST_STEP_NS);
    return slack;
}

/* The rank that started first keeps its times. */
static void apply(dbp_run_t *run, const int64_t *shift)
{
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < run->ranks.count; i++)
        least = shift[i] < least ? shift[i] : least;
    for (size_t i = 0; i < run->ranks.count; i++)
        dbp_clock_shift(run, i, dbp_bounded(shift[i] - least));
}

/* Ranks that share a clock still do if none had to be moved against another. */
static int name_axis(const alignment_t *alignment)
{
    dbp_run_t *run = alignment->run;
    bool has_moved = false;
    for (size_t i = 1; i < run->ranks.count; i++)
        has_moved |= alignment->shift[i] != alignment->shift[0];
    if (run->axis == DBP_AXIS_SHARED && !has_moved)
        return 0;
    int64_t nb_sets = dbp_axis_count_sets(run, alignment->routes.items, alignment->routes.count);
    run->axis = nb_sets > 1 ? DBP_AXIS_PARTLY_ALIGNED : DBP_AXIS_ALIGNED;
    return nb_sets < 0 ? -ENOMEM : 0;
}

static int solve(alignment_t *alignment)
{
    dbp_run_t *run = alignment->run;
    size_t count = run->ranks.count;
    uint32_t *queue = calloc(count, sizeof *queue);
    bool *is_placed = calloc(count, sizeof *is_placed);
    alignment->estimate = calloc(count, sizeof *alignment->estimate);
    alignment->shift = calloc(count, sizeof *alignment->shift);
    bool has_memory = queue && is_placed && alignment->estimate && alignment->shift;
    for (uint32_t i = 0; has_memory && i < count; i++)
        if (!is_placed[i])
            estimate_from(alignment, i, queue, is_placed);
    free(queue);
    free(is_placed);
    if (!has_memory)
        return -ENOMEM;
    int64_t slack = find_shifts(alignment);
    if (slack)
        dbp_say(run->options, DBP_LEVEL_NOTE,
                "the ranks' clocks drift apart: even when aligned, some messages seem to arrive "
                "up to %" PRId64 " ns before they were sent",
                slack);
    apply(run, alignment->shift);
    return name_axis(alignment);
}

static bool is_needed(const dbp_run_t *run)
{
    bool may_have_messages = run->has_task_links, has_one_clock = true;
    for (size_t i = 0; i < run->types.count; i++)
        may_have_messages |= run->types.items[i].type.flags & DBP_TYPE_SENDS_OUTPUT;
    for (size_t i = 1; i < run->ranks.count; i++)
        has_one_clock &= share_a_clock(run->ranks.items, &run->ranks.items[i]);
    return may_have_messages && !has_one_clock;
}

int dbp_align(dbp_run_t *run)
{
    bool is_asked = run->options->align != DBP_ALIGN_IF_NEEDED;
    if (run->ranks.count < 2 || (!is_asked && !is_needed(run)))
        return 0;
    if (!(run->links = dbp_links_new(run, false)))
        return dbp_fail_resource(run->options, -ENOMEM);
    int status = read_ranks(run);
    if (status < 0)
        return status;
    alignment_t alignment = {.run = run};
    if ((status = find_routes(&alignment)) == 0 && alignment.routes.count)
        status = solve(&alignment);
    else if (status == 0 && is_asked)
        dbp_say(run->options, DBP_LEVEL_NOTE,
                "there is no message between ranks to align the clocks by");
    pp_array_free(&alignment.routes);
    free(alignment.estimate);
    free(alignment.shift);
    dbp_links_free(run->links);
    run->links = NULL;
    return status < 0 ? dbp_fail_resource(run->options, status) : 0;
}
