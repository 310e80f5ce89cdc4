// A library for plugins.c. Its constructor runs a team, whose other threads reach a barrier first.
#include <omp.h>
#include <unistd.h>

namespace plugin
{
__attribute__((noinline)) void meet()
{
    if (omp_get_thread_num() == 0)
        usleep(100000);
#pragma omp barrier
    usleep(1);
}
} // namespace plugin

extern "C" __attribute__((constructor)) void start_team()
{
#pragma omp parallel
    plugin::meet();
}

extern "C" void do_nothing(long)
{
}
