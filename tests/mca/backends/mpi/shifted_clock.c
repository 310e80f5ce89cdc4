/* Preloaded, it puts CLOCK_MONOTONIC 7 s ahead and makes it run 1% fast. */
#include <dlfcn.h>
#include <stdint.h>
#include <time.h>

__attribute__((visibility("default"))) int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    static _Atomic(__typeof__(&clock_gettime)) real;
    if (!real)
        real = dlsym(RTLD_NEXT, "clock_gettime");
    int status = real(clock_id, tp);
    if (status == 0 && clock_id == CLOCK_MONOTONIC) {
        int64_t now = tp->tv_sec * INT64_C(1000000000) + tp->tv_nsec;
        now += now / 100 + INT64_C(7000000000);
        *tp = (struct timespec){now / 1000000000, now % 1000000000};
    }
    return status;
}
