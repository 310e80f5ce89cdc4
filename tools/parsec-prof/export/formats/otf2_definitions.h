/* The global definitions of an OTF2 archive. A rank is a location group, a lane is a location, and
 * both are numbered as in the export. Other things are defined when they are first used. */
#ifndef PARSEC_PROF_EXPORT_OTF2_DEFINITIONS_H
#define PARSEC_PROF_EXPORT_OTF2_DEFINITIONS_H

#include "tools/parsec-prof/export/events/moments.h"

#include <otf2/otf2.h>

/* All ranks, in the export's order. */
#define OTF2_WORLD 0

typedef struct {
    export_t *export;
    OTF2_GlobalDefWriter *writer;
    pp_names_t recent; /* the last strings defined */
    uint32_t first_recent;
    pp_map_t regions, attributes, metrics;
} otf2_definitions_t;

/* Defines the clock, the hosts and the ranks. */
void otf2_define_run(otf2_definitions_t *definitions, int64_t shift);

void otf2_define_lane(otf2_definitions_t *definitions, const export_stream_t *stream, uint32_t lane,
                      bool is_shared, uint64_t nb_events);

/* Defines OTF2_WORLD, once every lane is defined. */
void otf2_define_world(otf2_definitions_t *definitions);

OTF2_StringRef otf2_string(otf2_definitions_t *definitions, const char *text);
OTF2_RegionRef otf2_region(otf2_definitions_t *definitions, uint32_t type);
OTF2_AttributeRef otf2_attribute(otf2_definitions_t *definitions, const attribute_t *attribute);
OTF2_MetricRef otf2_metric(otf2_definitions_t *definitions, const moment_t *sample_or_rate);
OTF2_Type otf2_type(value_kind_t kind);

void otf2_definitions_free(otf2_definitions_t *definitions);

#endif
