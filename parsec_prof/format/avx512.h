/* What the AVX-512 code of x86-64 needs of the compiler and of the processor. */
#ifndef PP_FORMAT_AVX512_H
#define PP_FORMAT_AVX512_H

#include <immintrin.h>
#include <stdbool.h>

#define PP_AVX512                                                                                  \
    __attribute__((target("avx512f,avx512bw,avx512vl,avx512dq,avx512vbmi,popcnt,bmi")))

/* VBMI also rules out the first processors with AVX-512, which lowered their frequency for it. */
static inline bool pp_has_avx512(void)
{
    __builtin_cpu_init(); /* a host's constructor may run before the compiler's own */
    return __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("bmi");
}

#endif
