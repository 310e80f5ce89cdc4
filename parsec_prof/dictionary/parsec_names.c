/* Tables of the names that PaRSEC, up to 4.x, gives its types and streams. */
#include "parsec_prof/dictionary/parsec_names.h"

#include <fnmatch.h>
#include <string.h>

typedef struct {
    const char *glob;
    int role;
} rule_t;

static const rule_t type_rules[] = {
    {"PARSEC RUNTIME::*", PARSEC_PROF_ROLE_RUNTIME},
    {"*" PP_PARSEC_UNTRACED, PARSEC_PROF_ROLE_RUNTIME},
    {"PINS_PAPI*", PARSEC_PROF_ROLE_COUNTERS},
    {"MPI_*", PARSEC_PROF_ROLE_COMMUNICATION},
    {"PUT_CB", PARSEC_PROF_ROLE_COMMUNICATION},
    {"TASK_MEMORY", PARSEC_PROF_ROLE_RESOURCE},
    {"ARENA_*", PARSEC_PROF_ROLE_RESOURCE},
    {"*_mem_alloc", PARSEC_PROF_ROLE_RESOURCE},
    {"*_mem_use", PARSEC_PROF_ROLE_RESOURCE},
    {"movein", PARSEC_PROF_ROLE_TRANSFER},
    {"moveout", PARSEC_PROF_ROLE_TRANSFER},
    {"prefetch", PARSEC_PROF_ROLE_TRANSFER},
    /* Release 3.0 has no prefix on its runtime phases. */
    {"SELECT", PARSEC_PROF_ROLE_RUNTIME},
    {"PREPARE_INPUT", PARSEC_PROF_ROLE_RUNTIME},
    {"RELEASE_DEPS", PARSEC_PROF_ROLE_RUNTIME},
    {"ACTIVATE_CB", PARSEC_PROF_ROLE_RUNTIME},
    {"DATA_FLUSH", PARSEC_PROF_ROLE_RUNTIME},
    {"COMPLETE_EXEC", PARSEC_PROF_ROLE_RUNTIME},
    {"SCHEDULE_TASKS", PARSEC_PROF_ROLE_RUNTIME},
    {"MEMALLOC", PARSEC_PROF_ROLE_RUNTIME},
    {"Sched *", PARSEC_PROF_ROLE_RUNTIME},
    {"Queue *", PARSEC_PROF_ROLE_RUNTIME},
    {"Device delegate", PARSEC_PROF_ROLE_RUNTIME},
    /* A worker is driving a device, in 3.0 and in 4.x. */
    {"cuda", PARSEC_PROF_ROLE_RUNTIME},
    {"gpu", PARSEC_PROF_ROLE_RUNTIME},
    {"Insert_task", PARSEC_PROF_ROLE_RUNTIME},
    {"Hash_table_duration", PARSEC_PROF_ROLE_RUNTIME},
    {"*::internal init", PARSEC_PROF_ROLE_RUNTIME},
    {"* (internal init)", PARSEC_PROF_ROLE_RUNTIME},
    {"dtd_data_flush", PARSEC_PROF_ROLE_TASK},
    {"*::*", PARSEC_PROF_ROLE_TASK},
    {NULL, PARSEC_PROF_ROLE_REGION},
};

static const rule_t stream_rules[] = {
    {"MPI thread*", PARSEC_PROF_STREAM_COMMUNICATION},
    {"Comm thread*", PARSEC_PROF_STREAM_COMMUNICATION},
    {"GPU *", PARSEC_PROF_STREAM_DEVICE},
    {NULL, PARSEC_PROF_STREAM_WORKER},
};

static int apply(const rule_t *rule, const char *name)
{
    while (rule->glob && fnmatch(rule->glob, name, 0) != 0)
        rule++;
    return rule->role;
}

bool pp_parsec_has_task_fields(const char *fields)
{
    return strstr(fields, "tcid{") || strstr(fields, "data_collection_unique_key{");
}

parsec_prof_role_t pp_parsec_type_role(const char *name, const char *fields)
{
    parsec_prof_role_t role = apply(type_rules, name);
    return role == PARSEC_PROF_ROLE_REGION && pp_parsec_has_task_fields(fields)
               ? PARSEC_PROF_ROLE_TASK
               : role;
}

parsec_prof_stream_role_t pp_parsec_stream_role(const char *description)
{
    return apply(stream_rules, description);
}
