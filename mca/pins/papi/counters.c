/* Reads pins_papi_event, finds a source for each counter, and defines the set in the trace. */
#include "mca/pins/papi/counters.h"

#include "mca/common/support.h"
#include "parsec_prof/hooks/shared.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The first row that gives a counter is the default. */
static const char *const defaults[][2] = {{"PAPI_TOT_CYC", "PAPI_TOT_INS"},
                                          {"perf::TASK-CLOCK", "perf::PAGE-FAULTS"}};

static const char *try_source(const pp_source_t *source, const char *counter)
{
    void *group = calloc(1, source->group_size);
    if (!group)
        return "no memory";
    int64_t value;
    uint64_t partial = 0;
    const char *problem = source->add(group, counter);
    if (!problem && source->start)
        problem = source->start(group);
    if (!problem && !source->read(group, &value, &partial))
        problem = "it cannot be read";
    if (source->close)
        source->close(group);
    free(group);
    return problem;
}

/* Without a source, `problem` is the lack of descriptors, or else what PAPI said. */
static const pp_source_t *find_source(const char *counter, const char **problem)
{
    /* A host that has PAPI may shut it down at any time, so there we prefer to do without. */
    bool shared = pp_host_has_papi();
    const pp_source_t *order[PP_NB_SOURCES] = {shared ? &pp_source_kernel : &pp_source_papi,
                                               shared ? &pp_source_papi : &pp_source_kernel,
                                               &pp_source_usage};
    for (size_t i = 0; i < PP_NB_SOURCES; i++) {
        const char *refusal = try_source(order[i], counter);
        if (!refusal)
            return order[i];
        if (refusal == pp_descriptors_are_short ||
            (order[i] == &pp_source_papi && *problem != pp_descriptors_are_short))
            *problem = refusal;
    }
    return NULL;
}

void pp_counters_missed(const pp_counters_t *counters, const char *counter, const char *tasks,
                        const char *cause)
{
    char sentence[PARSEC_PROF_MAX_FIELD_NAME + 256];
    snprintf(sentence, sizeof sentence, "The counter %s was not read for %s: %s.", counter, tasks,
             cause);
    counters->api->add_information(PP_MISSED_KEY, sentence);
}

static bool was_requested(const pp_counters_t *counters, const char *counter)
{
    for (size_t i = 0; i < counters->nb_requests; i++)
        if (strcmp(counters->requests[i].counter, counter) == 0)
            return true;
    return false;
}

/* Returns NULL, or why the counter is left out; that is said only the first time it is named. */
static const char *add_request(pp_counters_t *counters, const pp_request_t *request)
{
    if (counters->nb_requests == PP_MAX_REQUESTS)
        return "the list is too long";
    bool is_new = !was_requested(counters, request->counter);
    counters->requests[counters->nb_requests++] = *request;
    if (!is_new)
        return NULL;
    if (counters->count == PP_MAX_COUNTERS)
        return "there are too many counters";
    const char *problem = NULL;
    const pp_source_t *source = find_source(request->counter, &problem);
    if (!source)
        return problem;
    counters->list[counters->count].name = request->counter;
    counters->list[counters->count++].source = source;
    return NULL;
}

static void add_item(pp_counters_t *counters, const char *item)
{
    pp_request_t request;
    const char *problem = pp_request_parse(item, &request);
    if (problem) {
        counters->api->warn("pins_papi_event: \"%.200s\" is ignored: %s. The form is "
                            "[S<socket>:][C<core>:][F<rate>:]COUNTER",
                            item, problem);
    } else if ((problem = add_request(counters, &request)) == pp_descriptors_are_short) {
        counters->api->warn("papi: %s is left out: %s", request.counter, problem);
        pp_counters_missed(counters, request.counter, "any task", problem);
    } else if (problem) {
        counters->api->warn("papi: %s is left out: %s. papi_avail and papi_native_avail list "
                            "this machine's counters",
                            request.counter, problem);
    }
}

static void add_defaults(pp_counters_t *counters)
{
    for (size_t row = 0; row < sizeof defaults / sizeof *defaults && !counters->count; row++)
        for (size_t i = 0; i < sizeof *defaults / sizeof **defaults; i++) {
            pp_request_t request;
            pp_request_parse(defaults[row][i], &request);
            add_request(counters, &request);
        }
}

static int define_set(pp_counters_t *counters)
{
    enum { SIZE = PP_MAX_COUNTERS * (PARSEC_PROF_MAX_FIELD_NAME + 32) };
    char fields[SIZE], sources[SIZE], name[32] = "TASK_COUNTERS";
    for (size_t i = 0, in_fields = 0, in_sources = 0; i < counters->count; i++) {
        const pp_counter_t *counter = &counters->list[i];
        in_fields += sprintf(fields + in_fields, "%s%s{int64_t}", i ? ";" : "", counter->name);
        in_sources += sprintf(sources + in_sources, "%s%s (%s)", i ? ", " : "", counter->name,
                              counter->source->name);
    }
    /* An earlier run in this process may have had other counters. */
    const parsec_prof_module_api_t *api = counters->api;
    for (int n = 2;
         (counters->type = api->type(name, PARSEC_PROF_ROLE_COUNTERS, fields)) == -EEXIST; n++)
        snprintf(name, sizeof name, "TASK_COUNTERS_%d", n);
    if (counters->type < 0) {
        api->warn("papi: %s", api->last_error());
        return counters->type;
    }
    api->add_information("papi_counters", sources);
    return 0;
}

int pp_counters_choose(pp_counters_t *counters, const parsec_prof_module_api_t *api)
{
    counters->api = api;
    counters->text = pp_param_copy(api->param_get, "pins_papi_event", "");
    if (!counters->text)
        return pp_module_no_memory(api, "papi");
    char *rest, *item = strtok_r(counters->text, PP_PINS_SEPARATORS, &rest);
    bool by_default = !item;
    for (; item; item = strtok_r(NULL, PP_PINS_SEPARATORS, &rest))
        add_item(counters, item);
    if (by_default)
        add_defaults(counters);
    if (counters->count > 0)
        return define_set(counters);
    if (by_default)
        api->warn("papi: this machine gives none of the default counters; set pins_papi_event");
    return -ENOTSUP;
}

const pp_request_t *pp_counters_request(const pp_counters_t *counters, size_t column, int socket,
                                        int core)
{
    for (size_t i = 0; i < counters->nb_requests; i++) {
        const pp_request_t *request = &counters->requests[i];
        if ((request->socket == PP_EVERYWHERE || request->socket == socket) &&
            (request->core == PP_EVERYWHERE || request->core == core) &&
            strcmp(request->counter, counters->list[column].name) == 0)
            return request;
    }
    return NULL;
}
