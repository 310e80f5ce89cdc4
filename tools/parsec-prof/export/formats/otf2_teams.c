/* A member's join says which team it was in. Teams of the same threads share one communicator. */
#include "tools/parsec-prof/export/formats/otf2_teams.h"

#include "tools/dbpreader/field.h"

#include <sys/param.h>

/* The primary thread's task has the lowest id of its team. */
typedef struct {
    int64_t rank, team, id; /* the sorting key */
    moment_t begin, end;
    moment_t earliest_end; /* when the last span of its join began */
    bool has_team;
} member_t;

typedef PP_ARRAY(member_t) members_t;

/* A span that is open on the lane being written, or a member's whole visit. */
typedef struct {
    OTF2_RegionRef region; /* OTF2_UNDEFINED_REGION while no enter in the archive is open for it */
    bool is_visit, is_primary;
    OTF2_CommRef team;
    uint64_t id;
} visit_t;

struct otf2_teams {
    otf2_definitions_t *definitions;
    pp_names_t lists; /* of the streams of each communicator, as arrays of uint64_t */
    OTF2_CommRef first_comm;
    PP_ARRAY(visit_t) open;
};

/* ---- Finding the members ---- */

static void follow_join(moments_t *moments, const event_t *event, members_t *open,
                        pp_sorter_t *done)
{
    const dbp_span_t *span = &event->item.span;
    size_t depth = open->count;
    while (depth > 0 && open->items[depth - 1].id != (int64_t)span->id)
        depth--;
    if (depth == 0)
        return;
    member_t *member = &open->items[depth - 1];
    const dbp_type_t *type = moments->export->types.items[event->type].definition;
    if (span->begin_payload) {
        member->team = pp_role_value(type, DBP_FIELD_ROLE_GROUP, span->begin_payload);
        member->has_team = pp_type_field_as(type, DBP_FIELD_ROLE_GROUP);
    }
    if (span->state & DBP_SPAN_SUSPENDED)
        return;
    member->end = moment_at(moments, event, event->end, MOMENT_TEAM_END);
    member->earliest_end = moment_at(moments, event, event->begin, MOMENT_TEAM_END);
    if (member->has_team)
        export_spilled(moments->export, pp_sorter_add(done, member));
    open->count = depth - 1;
}

static void find_members(moments_t *moments, pp_sorter_t *done)
{
    enum { MOST_OPEN = 256 }; /* on one stream; those of a trace without joins never end */
    export_t *export = moments->export;
    members_t *open = allocate(export->streams.count, sizeof *open);
    for (const event_t *event; (event = store_next(export));) {
        if (event->item.kind != DBP_ITEM_SPAN || event->place.lane != 0)
            continue;
        const dbp_span_t *span = &event->item.span;
        members_t *own = &open[event->stream];
        unsigned kind = otf2_kind(export->types.items[event->type].definition);
        if (kind == PARSEC_PROF_KIND_JOIN)
            follow_join(moments, event, own, done);
        if (kind != PARSEC_PROF_KIND_MEMBER || span->state & DBP_SPAN_RESUMED)
            continue;
        own->count %= MOST_OPEN;
        member_t member = {.rank = event->item.rank,
                           .id = (int64_t)span->id,
                           .begin = moment_at(moments, event, event->begin, MOMENT_TEAM_BEGIN)};
        need_memory(pp_array_add(own, member));
    }
    for (size_t i = 0; i < export->streams.count; i++)
        pp_array_free(&open[i]);
    free(open);
    store_rewind(export);
}

/* A runtime may only end a thread's join when it next has work for it. The primary thread's tells
 * when the team was done. */
static moment_t end_of(const member_t *member, const member_t *primary)
{
    moment_t end = member->end;
    if (primary->end.time <= member->earliest_end.time)
        end = member->earliest_end;
    else
        end.time = MIN(end.time, primary->end.time);
    end.order += MOMENT_JUST_AFTER;
    return end;
}

static void add_team(otf2_teams_t *teams, moments_t *moments, const members_t *team)
{
    uint64_t *streams = allocate(team->count, sizeof *streams);
    for (size_t i = 0; i < team->count; i++)
        streams[i] = team->items[i].begin.stream;
    int64_t list = pp_names_add(&teams->lists, streams, team->count * sizeof *streams);
    need_memory(list >= 0);
    free(streams);
    for (size_t i = 0; i < team->count; i++) {
        moment_t begin = team->items[i].begin, end = end_of(&team->items[i], team->items);
        begin.order -= MOMENT_JUST_AFTER;
        begin.subject = teams->first_comm + (uint32_t)list;
        begin.member.id = end.member.id = (uint64_t)team->items[i].id;
        begin.member.nb_forked = i ? 0 : (uint32_t)team->count;
        moments_add(moments, &begin);
        moments_add(moments, &end);
    }
}

otf2_teams_t *otf2_teams_new(otf2_definitions_t *definitions, moments_t *moments)
{
    export_t *export = definitions->export;
    otf2_teams_t *teams = allocate(1, sizeof *teams);
    *teams = (otf2_teams_t){.definitions = definitions, .first_comm = definitions->nb_comms};
    if (!otf2_has_paradigm(export, OTF2_PARADIGM_OPENMP))
        return teams;
    pp_sorter_t *members = pp_sorter_new(sizeof(member_t), 3, EXPORT_SORT_MEMORY,
                                         export->selection.options.spill_folder);
    need_memory(members);
    find_members(moments, members);
    members_t team = {0};
    for (const void *record; export_spilled(export, pp_sorter_next(members, &record));) {
        if (team.count && memcmp(record, team.items, offsetof(member_t, id)) != 0) {
            add_team(teams, moments, &team);
            team.count = 0;
        }
        need_memory(pp_array_add(&team, *(const member_t *)record));
    }
    if (team.count)
        add_team(teams, moments, &team);
    pp_array_free(&team);
    pp_sorter_free(members);
    definitions->nb_comms += (uint32_t)teams->lists.list.count;
    return teams;
}

/* ---- Writing ---- */

static void leave(OTF2_EvtWriter *events, OTF2_TimeStamp time, visit_t *visit)
{
    if (visit->region != OTF2_UNDEFINED_REGION)
        OTF2_EvtWriter_Leave(events, NULL, time, visit->region);
    visit->region = OTF2_UNDEFINED_REGION;
}

/* The spans that are still open inside the visit end with it, and their own leaves write nothing.
 */
static void end_visit(otf2_teams_t *teams, OTF2_EvtWriter *events, OTF2_TimeStamp time,
                      size_t depth)
{
    size_t kept = depth;
    for (size_t i = teams->open.count; i-- > depth;) {
        visit_t *visit = &teams->open.items[i];
        leave(events, time, visit);
        if (visit->is_visit)
            OTF2_EvtWriter_ThreadTeamEnd(events, NULL, time, visit->team);
        if (visit->is_primary)
            OTF2_EvtWriter_ThreadJoin(events, NULL, time, OTF2_PARADIGM_OPENMP);
        kept += !visit->is_visit;
    }
    for (teams->open.count = kept; depth < kept; depth++)
        teams->open.items[depth] = (visit_t){.region = OTF2_UNDEFINED_REGION};
}

static visit_t *innermost(const otf2_teams_t *teams)
{
    return &teams->open.items[teams->open.count - 1];
}

/* The first piece of a member's task enters the region for its visit, and the others do nothing. */
static void enter(otf2_teams_t *teams, OTF2_EvtWriter *events, OTF2_AttributeList *attributes,
                  OTF2_TimeStamp time, const moment_t *moment)
{
    const dbp_type_t *type = teams->definitions->export->types.items[moment->subject].definition;
    visit_t span = {.region = OTF2_UNDEFINED_REGION};
    visit_t *owner = teams->open.count ? innermost(teams) : &span;
    if (!owner->is_visit || otf2_kind(type) != PARSEC_PROF_KIND_MEMBER ||
        owner->id != moment->value.natural)
        owner = &span;
    if (owner->region == OTF2_UNDEFINED_REGION) {
        owner->region = otf2_region(teams->definitions, moment->subject);
        OTF2_EvtWriter_Enter(events, attributes, time, owner->region);
    } else {
        OTF2_AttributeList_RemoveAllAttributes(attributes);
    }
    need_memory(pp_array_add(&teams->open, span));
}

void otf2_teams_write(otf2_teams_t *teams, OTF2_EvtWriter *events, OTF2_AttributeList *attributes,
                      OTF2_TimeStamp time, const moment_t *moment)
{
    if (moment->kind == MOMENT_ENTER || moment->kind == MOMENT_INSTANT)
        enter(teams, events, attributes, time, moment);
    if (moment->kind == MOMENT_LEAVE || moment->kind == MOMENT_INSTANT) {
        while (teams->open.count && innermost(teams)->is_visit)
            end_visit(teams, events, time, teams->open.count - 1);
        if (teams->open.count)
            leave(events, time, &teams->open.items[--teams->open.count]);
    }
    if (moment->kind == MOMENT_TEAM_BEGIN) {
        uint32_t nb_forked = moment->member.nb_forked;
        if (nb_forked)
            OTF2_EvtWriter_ThreadFork(events, NULL, time, OTF2_PARADIGM_OPENMP, nb_forked);
        OTF2_EvtWriter_ThreadTeamBegin(events, NULL, time, moment->subject);
        visit_t visit = {OTF2_UNDEFINED_REGION, true, nb_forked > 0, moment->subject,
                         moment->member.id};
        need_memory(pp_array_add(&teams->open, visit));
    }
    for (size_t i = teams->open.count; moment->kind == MOMENT_TEAM_END && i-- > 0;)
        if (teams->open.items[i].is_visit && teams->open.items[i].id == moment->member.id) {
            end_visit(teams, events, time, i);
            break;
        }
}

void otf2_teams_finish(otf2_teams_t *teams)
{
    const export_t *export = teams->definitions->export;
    uint64_t *list = allocate(export->streams.count, sizeof *list);
    for (size_t i = 0; i < export->streams.count; i++)
        list[i] = export->streams.items[i].first_lane;
    if (teams->lists.list.count)
        otf2_define_locations(teams->definitions, OTF2_PARADIGM_OPENMP, export->streams.count,
                              list);
    free(list);
    for (size_t i = 0; i < teams->lists.list.count; i++) {
        const pp_name_t *streams = &teams->lists.list.items[i];
        char name[48];
        snprintf(name, sizeof name, "thread team %zu", i);
        list = memcpy(allocate(streams->length, 1), streams->text, streams->length);
        otf2_define_comm(teams->definitions, OTF2_PARADIGM_OPENMP, teams->first_comm + (uint32_t)i,
                         name, streams->length / sizeof *list, list);
        free(list);
    }
    pp_names_free(&teams->lists);
    pp_array_free(&teams->open);
    free(teams);
}
