/* The words in which every output says which time axis it has. */
#ifndef PP_TOOLS_CLI_AXIS_H
#define PP_TOOLS_CLI_AXIS_H

#include <parsec_prof/reader.h>

/* For programs: the value of "time_axis". */
static inline const char *pp_axis_name(const dbp_run_t *run)
{
    static const char *const names[] = {[DBP_AXIS_SHARED] = "shared",
                                        [DBP_AXIS_WALL_CLOCK] = "wall_clock",
                                        [DBP_AXIS_PER_RANK] = "per_rank",
                                        [DBP_AXIS_ALIGNED] = "aligned",
                                        [DBP_AXIS_PARTLY_ALIGNED] = "partly_aligned"};
    return names[dbp_run_axis(run)];
}

/* For people. It has no quotes or backslashes, so no format needs to escape it. */
static inline const char *pp_axis_text(const dbp_run_t *run)
{
    static const char *const texts[] = {
        [DBP_AXIS_SHARED] = "Time axis: one clock for all ranks",
        [DBP_AXIS_WALL_CLOCK] = "Time axis: ranks are related only by their wall clocks",
        [DBP_AXIS_PER_RANK] = "Time axis: each rank counts from its own start",
        [DBP_AXIS_ALIGNED] = "Time axis: ranks are aligned by their messages",
        [DBP_AXIS_PARTLY_ALIGNED] =
            "Time axis: ranks are aligned by their messages, which do not connect them all"};
    return texts[dbp_run_axis(run)];
}

#endif
