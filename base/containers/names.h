/* Keeps each text once, and numbers texts from 0 in the order first seen. A zeroed set is empty. */
#ifndef PP_BASE_CONTAINERS_NAMES_H
#define PP_BASE_CONTAINERS_NAMES_H

#include "base/containers/array.h"
#include "base/containers/map.h"

typedef struct {
    char *text; /* terminated, though it may also hold zeros; it never moves */
    size_t length;
} pp_name_t;

typedef struct {
    PP_ARRAY(pp_name_t) list;
    pp_map_t numbers;
} pp_names_t;

/* The text's number, which equals the earlier `list.count` if it is new; -1 without memory. */
int64_t pp_names_add(pp_names_t *names, const void *text, size_t length);

/* The text's number, or -1. */
int64_t pp_names_find(const pp_names_t *names, const void *text, size_t length);

/* The set's own copy of a string; NULL without memory. */
const char *pp_names_keep(pp_names_t *names, const char *text);

void pp_names_free(pp_names_t *names);

#endif
