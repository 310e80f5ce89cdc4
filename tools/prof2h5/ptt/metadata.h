/* The PTT's nodes, streams and information, which have a column or an entry for each key. */
#ifndef PROF2H5_PTT_METADATA_H
#define PROF2H5_PTT_METADATA_H

#include "tools/prof2h5/hdf5/store.h"

#include <parsec_prof/reader.h>

void metadata_write(const dbp_run_t *run, hid_t root);

#endif
