/* Remembers that the machine let a trace down, for finalisation to report. */
#ifndef PP_WRITER_FAULT_H
#define PP_WRITER_FAULT_H

#include "parsec_prof/host/message.h"

typedef struct {
    int claimed; /* by the first fault */
    int code;    /* its errno value, set once `message` is whole */
    unsigned char warned[256];
    char message[PP_MESSAGE_SIZE];
} pp_fault_t;

/* Warns, once for each errno value. In the format, %m stands for the text of `code`. */
void pp_fault(pp_fault_t *fault, int code, const char *format, ...) PARSEC_PROF_PRINTF(3, 4)
    __attribute__((cold));

/* 0, or the first fault as a negative errno value and the thread's last error. */
int pp_fault_status(const pp_fault_t *fault);

#endif
