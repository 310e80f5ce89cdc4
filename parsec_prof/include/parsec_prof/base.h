/* The version, and the compiler attributes that the other headers use. */
#ifndef PARSEC_PROF_BASE_H
#define PARSEC_PROF_BASE_H

#include <stddef.h>
#include <stdint.h>

#define PARSEC_PROF_VERSION_MAJOR 1
#define PARSEC_PROF_VERSION_MINOR 1
#define PARSEC_PROF_VERSION_PATCH 0
/* Later releases have greater numbers: 0x010203 is 1.2.3. */
#define PARSEC_PROF_VERSION                                                                        \
    (PARSEC_PROF_VERSION_MAJOR << 16 | PARSEC_PROF_VERSION_MINOR << 8 | PARSEC_PROF_VERSION_PATCH)

/* The rest serves our own headers, and is not for hosts. */
#ifdef __cplusplus
#define PARSEC_PROF_BEGIN_DECLS extern "C" {
#define PARSEC_PROF_END_DECLS }
#else
#define PARSEC_PROF_BEGIN_DECLS
#define PARSEC_PROF_END_DECLS
#endif

#define PARSEC_PROF_API __attribute__((visibility("default")))
#define PARSEC_PROF_PRINTF(text, first) __attribute__((format(printf, text, first)))

/* The variables behind the inline tests. Relaxed: only a hint, as the library checks again. Define
 * PARSEC_PROF_DISABLE to compile every call away, and link nothing. */
#define PARSEC_PROF_DATA __attribute__((visibility("default"))) extern
#ifdef PARSEC_PROF_DISABLE
#define PARSEC_PROF_HINT(variable) 0
#else
#define PARSEC_PROF_HINT(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)
#endif

/* For calls made once per event: GCC then calls through the GOT, which saves a jump. */
#if defined(__has_attribute)
#if __has_attribute(noplt)
#define PARSEC_PROF_HOT_API PARSEC_PROF_API __attribute__((noplt))
#endif
#endif
#ifndef PARSEC_PROF_HOT_API
#define PARSEC_PROF_HOT_API PARSEC_PROF_API
#endif

#endif
