/* Makes room for a new run of a NAME: every earlier run gets one older, with all its files. */
#ifndef PP_FOLDER_ROTATE_H
#define PP_FOLDER_ROTATE_H

#include "parsec_prof/folder/listing.h"

/* Moves the listed files of age 0 away. The run that this pushes beyond the age `keep` is deleted,
 * unless it is still being written; with UINT_MAX, none is. No file is ever replaced. The caller
 * holds the name's exclusive lock. Returns 0 or an errno value. */
int pp_rotate(const char *base, const pp_listing_t *listing, unsigned keep);

#endif
