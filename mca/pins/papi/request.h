/* One item of pins_papi_event: [S<socket>:][C<core>:][F<rate>:]COUNTER. */
#ifndef PP_PAPI_REQUEST_H
#define PP_PAPI_REQUEST_H

#include <stdint.h>

enum { PP_EVERYWHERE = -1 };

typedef struct {
    const char *counter; /* points into the text */
    int socket, core;    /* the system's numbers, or PP_EVERYWHERE */
    uint64_t every;      /* one span in this many is measured, */
    uint64_t period;     /* or, if this is not 0, one in this many nanoseconds */
} pp_request_t;

/* Returns NULL, or what is wrong with the text. */
const char *pp_request_parse(const char *text, pp_request_t *request);

#endif
