/* Tools that are written for PaRSEC's reader include this first. They need nothing from it, but a
 * program that is built with PaRSEC itself gets PaRSEC's. */
#pragma GCC system_header
#if __has_include_next(<parsec/parsec_config.h>)
#include_next <parsec/parsec_config.h>
#endif
