/* The communicators of an OTF2 archive, and the records of messages and collective calls. */
#ifndef PARSEC_PROF_EXPORT_OTF2_MPI_H
#define PARSEC_PROF_EXPORT_OTF2_MPI_H

#include "tools/parsec-prof/export/formats/otf2_definitions.h"

typedef struct otf2_mpi otf2_mpi_t;

/* Goes through the store to find each communicator's members, and rewinds it. */
otf2_mpi_t *otf2_mpi_new(otf2_definitions_t *definitions);

/* Adds the moments of the current span's links and collective operation. */
void otf2_mpi_add_moments(otf2_mpi_t *mpi, moments_t *moments, const event_t *event);

/* Writes one of those, and ignores any other moment. */
void otf2_mpi_write(OTF2_EvtWriter *events, OTF2_TimeStamp time, const moment_t *moment);

/* Once every lane is defined: defines the communicators, and frees `mpi`. */
void otf2_mpi_finish(otf2_mpi_t *mpi);

#endif
