/* Splits 64-bit numbers into their eight byte planes, which is most of the work of packing. */
#ifndef PP_FORMAT_PLANES_H
#define PP_FORMAT_PLANES_H

#include <stddef.h>
#include <stdint.h>

enum {
    PP_COLUMN_GROUP = 16, /* numbers that are split at once */
    PP_COLUMN_MAX = 8192
};

typedef enum {
    PP_COLUMN_AS_IS,
    PP_COLUMN_ZIGZAG,
    PP_COLUMN_STEPS /* the zigzag of each number's difference from the one before */
} pp_column_form_t;

typedef struct {
    struct pp_planes *planes;
    pp_column_form_t form;
    size_t at;       /* numbers so far */
    uint64_t before; /* the last of them */
    uint64_t any;    /* the bits that are set in any of them, once in their form */
} pp_split_t;

/* Adds the groups at `base + groups[0]` to `base + groups[count - 1]`. `count` is not 0. */
typedef void pp_split_fn(pp_split_t *state, const uint64_t *base, const uint32_t *groups,
                         size_t count);

/* The padding keeps the planes out of one set of the cache. */
typedef struct pp_planes {
    pp_split_fn *split;
    _Alignas(16) uint8_t planes[8][PP_COLUMN_MAX + 64];
} pp_planes_t;

pp_split_fn pp_split_portable;

/* The best that this processor can run. */
pp_split_fn *pp_split_fastest(void);

#endif
