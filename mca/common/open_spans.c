/* Each worker's stack has a lock, which others take only to end a span that began there. */
#include "mca/common/open_spans.h"

#include <stdlib.h>
#include <string.h>

/* A host that forgets its ends must not use up the memory. */
enum { MAX_DEPTH = 1 << 21 };

pp_open_spans_t *pp_open_spans_new(pp_open_group_t *group)
{
    pp_open_spans_t *open = malloc(sizeof *open);
    if (!open)
        return NULL;
    pthread_mutex_lock(&group->lock);
    *open = (pp_open_spans_t){.group = group,
                              .next = group->first,
                              .thread = pthread_self(),
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    group->first = open;
    pthread_mutex_unlock(&group->lock);
    return open;
}

static void update(pp_open_spans_t *open)
{
    size_t at = open->spans.count;
    while (at > 0 && open->spans.items[at - 1].has_ended)
        at--;
    bool is_in_marked = at > 0 && open->spans.items[at - 1].is_marked;
    if (is_in_marked != open->is_in_marked && open->group->changed)
        open->group->changed(is_in_marked);
    open->is_in_marked = is_in_marked;
}

void pp_open_spans_free(pp_open_spans_t *open)
{
    if (!open)
        return;
    pthread_mutex_lock(&open->group->lock);
    pp_open_spans_t **link = &open->group->first;
    while (*link != open)
        link = &(*link)->next;
    *link = open->next;
    pthread_mutex_unlock(&open->group->lock);
    open->spans.count = 0;
    update(open);
    pp_array_free(&open->spans);
    free(open);
}

bool pp_open_spans_begin(pp_open_spans_t *open, parsec_prof_span_t identity, bool is_marked)
{
    pthread_mutex_lock(&open->lock);
    bool has_room = open->spans.count < MAX_DEPTH &&
                    pp_array_add(&open->spans, (pp_open_span_t){identity, is_marked, false});
    update(open);
    pthread_mutex_unlock(&open->lock);
    return has_room;
}

static bool end_in(pp_open_spans_t *open, parsec_prof_span_t identity)
{
    pthread_mutex_lock(&open->lock);
    size_t at = open->spans.count;
    while (at > 0 && (open->spans.items[at - 1].has_ended ||
                      memcmp(&open->spans.items[at - 1].identity, &identity, sizeof identity) != 0))
        at--;
    if (at > 0) {
        open->spans.items[at - 1].has_ended = true;
        update(open);
    }
    pthread_mutex_unlock(&open->lock);
    return at > 0;
}

void pp_open_spans_end(pp_open_spans_t *open, parsec_prof_span_t identity)
{
    if (end_in(open, identity))
        return;
    pthread_mutex_lock(&open->group->lock);
    pp_open_spans_t *other = open->group->first;
    while (other && !end_in(other, identity))
        other = other->next;
    pthread_mutex_unlock(&open->group->lock);
}

size_t pp_open_spans_trim(pp_open_spans_t *open)
{
    pthread_mutex_lock(&open->lock);
    size_t count = 0;
    for (; open->spans.count > 0 && open->spans.items[open->spans.count - 1].has_ended;
         open->spans.count--)
        count++;
    pthread_mutex_unlock(&open->lock);
    return count;
}
