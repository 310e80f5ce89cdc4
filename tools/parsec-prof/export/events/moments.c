/* Gives each instant an order that settles ties. Of the instants at one time, those of spans that
 * began earlier come first, innermost first; then those of spans that begin, outermost first. */
#include "tools/parsec-prof/export/events/moments.h"

static void set_key(const moments_t *moments, const event_t *event, int64_t time, moment_t *moment)
{
    int64_t order = 3 * MOMENT_JUST_AFTER * (int64_t)event->sequence;
    moment->part = moments->by_lane ? moment->lane : 0;
    moment->time = time;
    moment->order = time > event->begin ? -order : order;
}

void moments_add(moments_t *moments, const moment_t *moment)
{
    export_spilled(moments->export, pp_sorter_add(moments->sorter, moment));
}

static void add(moments_t *moments, const event_t *event, int64_t time, moment_t moment)
{
    set_key(moments, event, time, &moment);
    moments_add(moments, &moment);
}

static moment_t moment_of(const event_t *event, unsigned kind, uint32_t subject)
{
    return (moment_t){.kind = kind,
                      .stream = event->stream,
                      .lane = event->lane,
                      .subject = subject,
                      .shares_lane = event->place.shares_lane};
}

moment_t moment_at(const moments_t *moments, const event_t *event, int64_t time, unsigned kind)
{
    moment_t moment = moment_of(event, kind, 0);
    set_key(moments, event, time, &moment);
    return moment;
}

static void add_sample(moments_t *moments, const event_t *event)
{
    const export_t *export = moments->export;
    moment_t moment = moment_of(event, MOMENT_SAMPLE, event->type);
    moment.stream = export->ranks.items[export->streams.items[event->stream].rank].first_stream;
    moment.lane = export->streams.items[moment.stream].first_lane;
    moment.value = sample_value(&event->item.sample);
    add(moments, event, event->begin, moment);
}

static void add_attributes(moments_t *moments, const event_t *event)
{
    attribute_cursor_t cursor = {.export = moments->export, .event = event};
    moment_t moment = moment_of(event, MOMENT_ATTRIBUTE, 0);
    while (moments->keep_text && attribute_next(&cursor, &moment.value)) {
        moment.subject = cursor.key;
        if (moment.value.kind == VALUE_TEXT)
            moments->keep_text(moments->context, &moment.value);
        add(moments, event, event->begin, moment);
    }
}

static void add_rates(moments_t *moments, const event_t *event)
{
    for (uint32_t i = 0; i < moments->export->nb_counters; i++) {
        moment_t moment = moment_of(event, MOMENT_RATE, i);
        moment.lane -= event->place.lane;
        moment.shares_lane = false;
        moment.value.kind = VALUE_FLOAT;
        if (!event_rate(event, i, &moment.value.real))
            continue;
        add(moments, event, event->begin, moment);
        moment.value.real = 0;
        add(moments, event, event->end, moment);
    }
}

static void add_links(moments_t *moments, const event_t *event)
{
    for (const link_end_t *end; (end = store_next_link(moments->export));) {
        moment_t moment =
            moment_of(event, end->arrives ? MOMENT_LINK_ARRIVES : MOMENT_LINK_LEAVES, end->kind);
        moment.link.number = end->number;
        moment.link.bytes = end->bytes;
        moment.link.peer = end->peer;
        add(moments, event, end->time, moment);
    }
}

/* The sorter keeps equal keys in the order given, which is the order within one event. */
static void add_event(moments_t *moments, const event_t *event)
{
    const dbp_item_t *item = &event->item;
    moment_t moment =
        moment_of(event, item->kind == DBP_ITEM_SPAN ? MOMENT_ENTER : MOMENT_INSTANT, event->type);
    moment.value.kind = VALUE_UINT;
    if (item->kind != DBP_ITEM_GAP)
        moment.value.natural = item->kind == DBP_ITEM_SPAN ? item->span.id : item->mark.id;
    add_attributes(moments, event);
    add(moments, event, event->begin, moment);
    if (item->kind != DBP_ITEM_SPAN)
        return;
    add_rates(moments, event);
    if (moments->add_within)
        moments->add_within(moments->context, event);
    else
        add_links(moments, event);
    moment.kind = MOMENT_LEAVE;
    add(moments, event, event->end, moment);
}

void moments_open(moments_t *moments)
{
    export_t *export = moments->export;
    moments->sorter = pp_sorter_new(sizeof(moment_t), 3, 2 * EXPORT_SORT_MEMORY,
                                    export->selection.options.spill_folder);
    need_memory(moments->sorter);
}

void moments_collect(moments_t *moments)
{
    export_t *export = moments->export;
    for (const event_t *event; (event = store_next(export));) {
        if (event->item.kind == DBP_ITEM_SAMPLE)
            add_sample(moments, event);
        else if (event->item.kind != DBP_ITEM_LINK)
            add_event(moments, event);
    }
}

const moment_t *moments_next(moments_t *moments)
{
    export_t *export = moments->export;
    const void *moment;
    if (ferror_unlocked(export->output.stream))
        return NULL;
    return export_spilled(export, pp_sorter_next(moments->sorter, &moment)) ? moment : NULL;
}
