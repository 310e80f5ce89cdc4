/* Tools that are written for PaRSEC's reader include this for the unit of timestamps. A program
 * that is built with PaRSEC itself gets PaRSEC's. */
#pragma GCC system_header
#if __has_include_next(<parsec/os-spec-timing.h>)
#include_next <parsec/os-spec-timing.h>
#else
#define TIMER_UNIT "nanosecond"
#endif
