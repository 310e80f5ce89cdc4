/* The global definitions of an OTF2 archive. A rank is a location group, a lane is a location, and
 * both are numbered as in the export. Other things are defined when they are first used. */
#ifndef PARSEC_PROF_EXPORT_OTF2_DEFINITIONS_H
#define PARSEC_PROF_EXPORT_OTF2_DEFINITIONS_H

#include "tools/parsec-prof/export/events/moments.h"

#include <otf2/otf2.h>

typedef struct {
    export_t *export;
    OTF2_GlobalDefWriter *writer;
    pp_names_t recent; /* the last strings defined */
    uint32_t first_recent;
    pp_map_t regions, attributes, metrics, sources;
    uint32_t nb_source_lines, nb_groups, nb_comms;
} otf2_definitions_t;

/* The moments that only this format has. */
enum {
    MOMENT_SOURCE = NB_COMMON_MOMENTS, /* the call site of the enter that follows */
    MOMENT_COLLECTIVE_BEGIN,
    MOMENT_COLLECTIVE_END,
    MOMENT_COLLECTIVE_REQUEST,
    MOMENT_COLLECTIVE_COMPLETE,
    MOMENT_TEAM_BEGIN,
    MOMENT_TEAM_END
};

static inline unsigned otf2_kind(const dbp_type_t *type)
{
    return type->traits & PARSEC_PROF_KIND_MASK;
}

OTF2_Paradigm otf2_paradigm(const dbp_type_t *type);

/* Whether any type of the run is of that paradigm. */
bool otf2_has_paradigm(const export_t *export, OTF2_Paradigm paradigm);

OTF2_Type otf2_type(value_kind_t kind);

OTF2_StringRef otf2_string(otf2_definitions_t *definitions, const char *text);
OTF2_RegionRef otf2_region(otf2_definitions_t *definitions, uint32_t type);
OTF2_AttributeRef otf2_attribute(otf2_definitions_t *definitions, uint32_t key, value_kind_t kind);
OTF2_MetricRef otf2_metric(otf2_definitions_t *definitions, const moment_t *sample_or_rate);

/* The attribute for a call's site, and its value for one of the run's strings. That is
 * OTF2_UNDEFINED_SOURCE_CODE_LOCATION if the text has no file and line. */
OTF2_AttributeRef otf2_source_attribute(otf2_definitions_t *definitions);
OTF2_SourceCodeLocationRef otf2_source(otf2_definitions_t *definitions, size_t string);

/* Defines the clock, the paradigms, the hosts and the ranks. */
void otf2_define_run(otf2_definitions_t *definitions, int64_t shift);

void otf2_define_lane(otf2_definitions_t *definitions, const export_stream_t *stream, uint32_t lane,
                      bool is_shared, uint64_t nb_events);

/* These come after every lane. The first lists a paradigm's locations, and the `members` of its
 * communicators are positions in that list. Communicators must be defined in the order of their
 * numbers, which `nb_comms` hands out. */
void otf2_define_locations(otf2_definitions_t *definitions, OTF2_Paradigm paradigm, size_t count,
                           const uint64_t *locations);
void otf2_define_comm(otf2_definitions_t *definitions, OTF2_Paradigm paradigm, OTF2_CommRef comm,
                      const char *name, size_t count, const uint64_t *members);

void otf2_definitions_free(otf2_definitions_t *definitions);

#endif
