/* LTTng's tracepoint provider, which its headers read several times over. The payload is one
 * array, so that it is copied in one call. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER bench
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "bench/peers/tracers/lttng_events.h"

#if !defined(BENCH_PEERS_LTTNG_EVENTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define BENCH_PEERS_LTTNG_EVENTS_H

#include <lttng/tracepoint.h>

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(bench, bare,
    LTTNG_UST_TP_ARGS(uint8_t, code, uint64_t, id),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(uint8_t, code, code)
        lttng_ust_field_integer(uint64_t, id, id)))

LTTNG_UST_TRACEPOINT_EVENT(bench, loaded,
    LTTNG_UST_TP_ARGS(uint8_t, code, uint64_t, id, const uint64_t *, payload),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer(uint8_t, code, code)
        lttng_ust_field_integer(uint64_t, id, id)
        lttng_ust_field_array(uint64_t, payload, payload, PAYLOAD_WORDS)))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
