// A C++ program that uses PaRSEC's interface while the native one already records "native".
#include <parsec/profiling.h>
#include <parsec_prof.h>

int main()
{
    parsec_prof_param_set("profile_filename", "native");
    if (parsec_prof_init() != 0)
        return 1;
    int region = parsec_prof_type("region", PARSEC_PROF_ROLE_REGION, nullptr);
    parsec_prof_span_t around = parsec_prof_begin(nullptr, region, 1, 1, nullptr);

    int begin = 0, end = 0;
    if (parsec_profiling_init(0) != 0 || parsec_profiling_dbp_start("other", "") != 0)
        return 2;
    parsec_profiling_add_dictionary_keyword("work", "fill:#000000", 0, nullptr, &begin, &end);
    parsec_profiling_start();
    if (begin != 2 || parsec_profiling_ts_trace(begin, 2, 1, nullptr) != 0)
        return 3;
    if (parsec_profiling_reset() >= 0 || parsec_profiling_ts_trace(end, 2, 1, nullptr) != 0)
        return 4;
    parsec_prof_pause();
    if (parsec_profiling_ts_trace(begin, 3, 1, nullptr) != 0)
        return 5;
    parsec_prof_resume();
    if (parsec_profiling_fini() != 0)
        return 6;

    parsec_prof_end(nullptr, around, nullptr);
    return parsec_prof_fini() != 0;
}
