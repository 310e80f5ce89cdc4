/* Turns records and spans into what the join of links needs. The part of a link that belongs to an
 * open span waits in the window behind it, and so learns its row. */
#include "tools/dbpreader/field.h"
#include "tools/dbpreader/links/links.h"
#include "tools/dbpreader/pass/pass.h"

#include <errno.h>

/* How many open spans of a stream are searched for the task that releases a dependency. */
enum { RELEASE_DEPTH = 8 };

static dbp_task_t task_of(const pass_t *pass, identity_t identity, int64_t time)
{
    return (dbp_task_t){.row = -1,
                        .time = time,
                        .id = identity.id,
                        .rank = pass->rank->node.rank,
                        .taskpool = identity.taskpool,
                        .type = identity.type};
}

static dbp_task_t task_of_span(const pass_t *pass, const dbp_span_t *span, int64_t time)
{
    dbp_task_t task = task_of(pass, (identity_t){span->id, span->type, span->taskpool}, time);
    task.row = span->row;
    return task;
}

/* The span that an event names: the innermost on its stream for type 0. NULL if none is open. */
static int find_owner(pass_t *pass, const event_t *event, entry_t **owner)
{
    *owner = pass->pairing.stacks[event->stream].newest;
    if (!event->type)
        return 0;
    int status = dbp_pairing_find(&pass->pairing, event->stream, event->identity, owner);
    entry_t *last = pass->streams[event->stream].last_ended;
    if (!*owner && dbp_entry_is(last, event->identity))
        *owner = last;
    return status;
}

static int push_part(pass_t *pass, const event_t *event, entry_t *owner, const dbp_link_t *link)
{
    size_t size = event->record->kind == PP_LINK ? 0 : PP_MESSAGE_WORDS * sizeof(uint64_t);
    entry_t *part = dbp_pass_push(pass, DBP_ITEM_LINK, size);
    if (!part)
        return -ENOMEM;
    part->record_kind = event->record->kind;
    part->item.link = *link;
    if (size)
        memcpy(part->data, event->record->payload, size);
    if (owner)
        dbp_entry_hold(&pass->window, &part->owner, owner);
    return 0;
}

static bool is_at_release(const pass_t *pass, const event_t *event)
{
    const stream_state_t *state = &pass->streams[event->stream];
    const entry_t *open = pass->pairing.stacks[event->stream].newest;
    for (int i = 0; open && i < RELEASE_DEPTH; i++, open = open->lists[BY_STREAM].older)
        if (dbp_entry_is(open, event->identity))
            return true;
    return dbp_entry_is(state->last_task, event->identity) ||
           dbp_entry_is(state->last_ended, event->identity);
}

static dbp_link_t read_link(const pass_t *pass, const event_t *event)
{
    const pp_record_t *record = event->record;
    uint64_t to = dbp_record_word(record, PP_LINK_TO);
    identity_t target = {dbp_record_word(record, PP_LINK_TO_ID), dbp_pass_type(pass, (uint32_t)to),
                         (int32_t)(to >> 32)};
    dbp_link_t link = {.from = task_of(pass, event->identity, event->time),
                       .to = task_of(pass, target, event->time),
                       .kind = record->flags == PARSEC_PROF_LINK_SPAWN
                                   ? PARSEC_PROF_LINK_SPAWN
                                   : PARSEC_PROF_LINK_DEPENDENCY};
    if (record->size >= PP_LINK_WORDS * sizeof(uint64_t)) {
        uint64_t ranks = dbp_record_word(record, PP_LINK_RANKS);
        link.from.rank = (int32_t)ranks < 0 ? link.from.rank : (int32_t)ranks;
        link.to.rank = (int32_t)(ranks >> 32) < 0 ? link.to.rank : (int32_t)(ranks >> 32);
        link.bytes = dbp_record_word(record, PP_LINK_BYTES);
    }
    return link;
}

static int take_link(pass_t *pass, const event_t *event)
{
    /* PaRSEC's own graphs have the same edges as those that we recorded under it. */
    if (pass->run->inputs->graphs.count && event->type && event->type->is_parsec)
        return 0;
    dbp_link_t link = read_link(pass, event);
    bool is_local = link.from.rank == pass->rank->node.rank;
    bool is_spawn = link.kind == PARSEC_PROF_LINK_SPAWN;
    entry_t *owner = NULL;
    int status = is_spawn && is_local ? find_owner(pass, event, &owner) : 0;
    if (status < 0 || owner)
        return status < 0 ? status : push_part(pass, event, owner, &link);
    if (pass->mode == PASS_LOOKAHEAD)
        return 0;
    bool is_timely = is_spawn || (is_local && is_at_release(pass, event));
    return dbp_links_add(pass->run->links, &link, is_timely ? SOURCE_AT_RECORD : SOURCE_UNSURE);
}

int dbp_relation_take(pass_t *pass, const event_t *event)
{
    uint8_t kind = event->record->kind;
    dbp_task_t task = task_of(pass, event->identity, event->time);
    if (kind == PP_LINK)
        return take_link(pass, event);
    if (kind == PP_SEND || kind == PP_RECEIVE) {
        entry_t *owner;
        int status = find_owner(pass, event, &owner);
        return status < 0 ? status : push_part(pass, event, owner, &(dbp_link_t){.from = task});
    }
    if (pass->mode == PASS_LOOKAHEAD)
        return 0;
    return kind == PP_CREATED
               ? dbp_links_add_created(pass->run->links, &task)
               : dbp_links_add_ready(pass->run->links, &task, (int32_t)event->stream);
}

int dbp_relation_of_part(pass_t *pass, const entry_t *part)
{
    dbp_link_t link = part->item.link;
    const dbp_span_t *span = part->owner ? &part->owner->item.span : NULL;
    if (span)
        link.from = task_of_span(pass, span, link.from.time);
    /* A spawn may be recorded just after its span has ended. */
    if (span && part->record_kind == PP_LINK && span->end_stream >= 0 && span->end < link.from.time)
        link.from.time = span->end;
    if (part->record_kind == PP_LINK)
        return dbp_links_add(pass->run->links, &link, SOURCE_KNOWN);
    const int64_t *words = (const int64_t *)part->data;
    bool is_send = part->record_kind == PP_SEND;
    int32_t own = pass->rank->node.rank, peer = (int32_t)words[PP_MESSAGE_PEER];
    peer = peer < 0 ? own : peer;
    half_t half = {.source = is_send ? own : peer,
                   .target = is_send ? peer : own,
                   .match = {words[PP_MESSAGE_CHANNEL], words[PP_MESSAGE_TAG]},
                   .task = link.from,
                   .bytes = (uint64_t)words[PP_MESSAGE_BYTES]};
    return dbp_links_add_half(pass->run->links, &half, is_send);
}

/* Takes a span that sends or receives a task's output for one half of a message. */
static int add_output_half(pass_t *pass, const dbp_span_t *span, const dbp_type_t *type)
{
    const void *payload = span->begin_payload ? span->begin_payload : span->end_payload;
    if (!payload)
        return 0;
#define VALUE(role) pp_role_value(type, DBP_FIELD_ROLE_##role, payload)
    bool is_send = type->flags & DBP_TYPE_SENDS_OUTPUT;
    uint64_t class = (uint64_t)VALUE(TASKPOOL) << 32 | (uint32_t)VALUE(CLASS);
    /* The last word is odd, which keeps these apart from our own messages in the same trace. */
    uint64_t flow = (uint64_t)VALUE(OUTPUT) << 1 | 1;
    half_t half = {.source = (int32_t)VALUE(SOURCE_RANK),
                   .target = (int32_t)VALUE(TARGET_RANK),
                   .match = {(int64_t) class, VALUE(TASK), (int64_t)flow},
                   .task = task_of_span(pass, span, is_send ? span->begin : span->end),
                   .bytes = VALUE(BYTES) > 0 ? (uint64_t)VALUE(BYTES) : 0};
#undef VALUE
    return dbp_links_add_half(pass->run->links, &half, is_send);
}

int dbp_relation_of_span(pass_t *pass, const dbp_span_t *span)
{
    const dbp_type_t *type = &pass->run->types.items[span->type].type;
    int status = dbp_links_add_span(pass->run->links, pass->rank->node.rank, span);
    if (status == 0 && type->flags & TYPE_IS_MESSAGE)
        status = add_output_half(pass, span, type);
    return status;
}
