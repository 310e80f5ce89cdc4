/* Which counters make which ratio. Each goes by its mean over the spans in which it was read, so
 * counters that were read at different rates still compare. */
#include "tools/analysis/ratios.h"

#include <strings.h>

enum { MAX_NAMES = 4 };

typedef struct {
    const char *key, *label;
    bool is_share;
    const char *above[MAX_NAMES], *below[MAX_NAMES]; /* none below: nanoseconds */
} rule_t;

static const rule_t rules[] = {
    {"instructions_per_cycle",
     "instructions per cycle",
     false,
     {"PAPI_TOT_INS", "INSTRUCTIONS", "PERF_COUNT_HW_INSTRUCTIONS"},
     {"PAPI_TOT_CYC", "CYCLES", "CPU-CYCLES", "PERF_COUNT_HW_CPU_CYCLES"}},
    {"gflops", "GFLOP/s", false, {"PAPI_FP_OPS", "PAPI_DP_OPS", "PAPI_SP_OPS"}, {0}},
    {"l1_miss_rate", "L1 misses", true, {"PAPI_L1_DCM"}, {"PAPI_L1_DCA", "PAPI_LST_INS"}},
    {"l2_miss_rate", "L2 misses", true, {"PAPI_L2_TCM"}, {"PAPI_L2_TCA"}},
    {"l2_data_miss_rate", "L2 data misses", true, {"PAPI_L2_DCM"}, {"PAPI_L2_DCA"}},
    {"l3_miss_rate", "L3 misses", true, {"PAPI_L3_TCM"}, {"PAPI_L3_TCA"}},
    {"cache_miss_rate",
     "cache misses",
     true,
     {"CACHE-MISSES", "PERF_COUNT_HW_CACHE_MISSES"},
     {"CACHE-REFERENCES", "PERF_COUNT_HW_CACHE_REFERENCES"}},
    {"branch_miss_rate",
     "branches mispredicted",
     true,
     {"PAPI_BR_MSP", "BRANCH-MISSES", "PERF_COUNT_HW_BRANCH_MISSES"},
     {"PAPI_BR_CN", "PAPI_BR_INS", "BRANCHES", "PERF_COUNT_HW_BRANCH_INSTRUCTIONS"}},
    {"cpu_share", "on the CPU", true, {"TASK-CLOCK", "PERF_COUNT_SW_TASK_CLOCK"}, {0}},
};

/* Compares without the component's prefix, as in "perf::CYCLES", and without modifiers. */
static bool is_called(const char *counter, const char *name)
{
    for (const char *prefix_end; (prefix_end = strstr(counter, "::"));)
        counter = prefix_end + 2 + (prefix_end[2] == ':');
    size_t length = strcspn(counter, ":");
    return length == strlen(name) && !strncasecmp(counter, name, length);
}

/* Of the first of `names` that was read, or -1. */
static double mean_of(const analysis_t *analysis, const type_figures_t *figures,
                      const char *const *names)
{
    if (!names[0])
        return ratio((double)figures->durations.total, (double)figures->spans);
    for (size_t name = 0; name < MAX_NAMES && names[name]; name++)
        for (size_t i = 0; i < analysis->tally.nb_counters; i++) {
            const counter_sum_t *counter = &figures->counters[i];
            if (counter->spans && is_called(dbp_run_counter(analysis->run, i), names[name]))
                return (double)counter->sum / (double)counter->spans;
        }
    return -1;
}

bool ratios_next(const analysis_t *analysis, const type_figures_t *figures, size_t *position,
                 counter_ratio_t *result)
{
    while (figures->counters && *position < sizeof rules / sizeof *rules) {
        const rule_t *rule = &rules[(*position)++];
        double above = mean_of(analysis, figures, rule->above);
        double below = mean_of(analysis, figures, rule->below);
        if (above >= 0 && below > 0) {
            *result = (counter_ratio_t){rule->key, rule->label, rule->is_share, above / below};
            return true;
        }
    }
    return false;
}
