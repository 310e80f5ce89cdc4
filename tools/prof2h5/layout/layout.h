/* Our HDF5 layout, which docs/hdf5.md describes: turns a run's items into rows, and writes them. */
#ifndef PROF2H5_LAYOUT_LAYOUT_H
#define PROF2H5_LAYOUT_LAYOUT_H

#include "tools/prof2h5/hdf5/store.h"

#include <parsec_prof/reader.h>

enum { LAYOUT_VERSION = 1 };

/* Table ids. After these come the payload tables: one for each family and type. */
enum {
    TABLE_EVENTS = 1,
    TABLE_MARKS,
    TABLE_ERRORS,
    TABLE_SAMPLES,
    TABLE_COUNTERS,
    TABLE_GAPS,
    TABLE_LINKS,
    TABLE_READY,
    TABLE_PTT_ERRORS, /* not part of this layout */
    TABLE_FIRST_PAYLOAD
};

/* What a payload belongs to. */
typedef enum { FAMILY_SPAN, FAMILY_MARK, FAMILY_ERROR, NB_FAMILIES } family_t;

typedef struct {
    const dbp_run_t *run;
    PP_ARRAY(const dbp_type_t *) types;
    size_t nb_counters;
    table_set_t tables;
} layout_t;

/* `describe` is layout_describe() with the layout as its context, or a function that falls back on
 * it. The layout must not move. */
void layout_init(layout_t *layout, const dbp_run_t *run, spool_t *spool, describe_fn *describe,
                 const void *context);
void layout_free(layout_t *layout);

describe_fn layout_describe;

void layout_add(layout_t *layout, const dbp_item_t *item);

/* Writes every table into `group`, whose path is `prefix`: "" for the root. Without `with_spans`,
 * /events and /infos are left out. */
void layout_write(layout_t *layout, hid_t group, const char *prefix, bool with_spans);

static inline size_t payload_table_id(const layout_t *layout, family_t family, size_t type)
{
    return TABLE_FIRST_PAYLOAD + family * layout->types.count + type;
}

#endif
