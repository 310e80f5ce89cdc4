/* The thread teams of an OTF2 archive. A trace has a member's task in pieces, between its waits.
 * OTF2 wants one visit of the parallel region, which holds the waits and ends after the join. So
 * all enters and leaves go through here. */
#ifndef PARSEC_PROF_EXPORT_OTF2_TEAMS_H
#define PARSEC_PROF_EXPORT_OTF2_TEAMS_H

#include "tools/parsec-prof/export/formats/otf2_definitions.h"

typedef struct otf2_teams otf2_teams_t;

/* Goes through the store to add the moments at which teams begin and end, and rewinds it. */
otf2_teams_t *otf2_teams_new(otf2_definitions_t *definitions, moments_t *moments);

/* Writes an enter, a leave or one of those moments, and ignores any other. An enter empties
 * `attributes`. */
void otf2_teams_write(otf2_teams_t *teams, OTF2_EvtWriter *events, OTF2_AttributeList *attributes,
                      OTF2_TimeStamp time, const moment_t *moment);

/* Once every lane is defined: defines the teams, and frees `teams`. */
void otf2_teams_finish(otf2_teams_t *teams);

#endif
