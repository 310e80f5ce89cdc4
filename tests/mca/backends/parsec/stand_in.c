/* Takes libparsec's place: it defines the tracing symbols of one release, and the scenarios in the
 * same library call them through the dynamic linker. A call that the drop-in fails to take over
 * ends the process with status 70. */
#include <stdlib.h>

#pragma GCC visibility push(default)

#define DEFINE(name)                                                                               \
    void name(void);                                                                               \
    void name(void)                                                                                \
    {                                                                                              \
        _Exit(70);                                                                                 \
    }

int parsec_profile_enabled;

DEFINE(parsec_profiling_init)
DEFINE(parsec_profiling_fini)
DEFINE(parsec_profiling_dbp_start)
DEFINE(parsec_profiling_dbp_dump)
DEFINE(parsec_profiling_start)
DEFINE(parsec_profiling_reset)
DEFINE(parsec_profiling_get_time)
DEFINE(parsec_profiling_strerror)
DEFINE(parsec_profiling_enable)
DEFINE(parsec_profiling_disable)
DEFINE(parsec_profiling_add_dictionary_keyword)
DEFINE(parsec_profiling_dictionary_flush)
DEFINE(parsec_profiling_stream_init)
DEFINE(parsec_profiling_set_default_thread)
DEFINE(parsec_profiling_trace_flags)
DEFINE(parsec_profiling_add_information)
DEFINE(parsec_profiling_stream_add_information)
DEFINE(profiling_save_dinfo)
DEFINE(profiling_save_iinfo)
DEFINE(profiling_save_uint64info)
DEFINE(profiling_save_sinfo)
DEFINE(profiling_stream_save_dinfo)
DEFINE(profiling_stream_save_iinfo)
DEFINE(profiling_stream_save_uint64info)
DEFINE(profiling_stream_save_sinfo)

#if RELEASE == 3
DEFINE(parsec_profiling_ts_trace_flags)
#else
DEFINE(parsec_profiling_trace_flags_info_fn)
DEFINE(parsec_profiling_ts_trace_flags_info_fn)
#endif

#pragma GCC visibility pop
