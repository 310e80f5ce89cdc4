/* The tables of PaRSEC's profile2h5 ("PTT"), as pandas.HDFStore reads them. What they have no place
 * for goes under /parsec_prof, in our own layout. */
#ifndef PROF2H5_PTT_PTT_H
#define PROF2H5_PTT_PTT_H

#include "tools/prof2h5/layout/layout.h"

typedef struct ptt ptt_t;

/* Also initialises `layout`, whose tables then have the PTT's columns where the two differ. */
ptt_t *ptt_new(layout_t *layout, const dbp_run_t *run, spool_t *spool, int version);

/* NULL is ignored. */
void ptt_free(ptt_t *ptt);

void ptt_add(ptt_t *ptt, const dbp_item_t *item);

void ptt_write(ptt_t *ptt, hid_t root);

#endif
