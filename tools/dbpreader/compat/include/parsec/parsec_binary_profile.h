/* Tools that are written for PaRSEC's reader include this for BASE_KEY() and its kin. A program
 * that is built with PaRSEC itself gets PaRSEC's. */
#pragma GCC system_header
#if __has_include_next(<parsec/parsec_binary_profile.h>)
#include_next <parsec/parsec_binary_profile.h>
#else
#include <dbpreader.h>
#endif
