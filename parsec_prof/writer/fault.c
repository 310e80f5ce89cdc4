/* Any thread can meet a fault, and none takes a lock to note it. */
#include "parsec_prof/writer/fault.h"

#include "base/threads/atomic.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void pp_fault(pp_fault_t *fault, int code, const char *format, ...)
{
    if (pp_exchange_acq_rel(&fault->warned[(unsigned char)code], 1))
        return;
    char message[PP_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    errno = code;
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (!pp_exchange_acq_rel(&fault->claimed, 1)) {
        memcpy(fault->message, message, sizeof message);
        pp_store_release(&fault->code, code); /* publishes the message */
    }
    parsec_prof_warn("%s", message);
}

int pp_fault_status(const pp_fault_t *fault)
{
    int code = pp_load_acquire(&fault->code); /* for the message */
    return code ? pp_fail(code, "%s", fault->message) : 0;
}
