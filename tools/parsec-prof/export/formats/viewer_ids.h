/* The process and thread numbers that trace viewers know ranks and lanes by. They take 0 for the
 * kernel's idle task, and a thread with a process's number for that process's main thread. */
#ifndef PARSEC_PROF_EXPORT_VIEWER_IDS_H
#define PARSEC_PROF_EXPORT_VIEWER_IDS_H

#include "tools/parsec-prof/export/export.h"

/* Perfetto gives ends to the wrong slices where they nest too deep: from 256 in version 47, and
 * from 512 in others. This leaves room for the instants inside the deepest slice. */
enum { VIEWER_MOST_DEPTH = 250 };

static inline uint64_t viewer_pid(const export_t *export, uint32_t rank)
{
    return (uint64_t) export->ranks.items[rank].node->rank + 1;
}

static inline uint64_t viewer_tid(const export_t *export, uint32_t lane)
{
    return viewer_pid(export, export->ranks.count - 1) + 1 + lane;
}

#endif
