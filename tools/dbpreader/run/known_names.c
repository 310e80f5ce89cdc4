/* What the reader knows by name. PaRSEC's traces have neither roles nor flags, and those of release
 * 1.0.0 have no flags, so here they are derived from the names of types and fields. The roles of
 * PaRSEC's types and streams come from parsec_names.h, which the drop-in recorder shares. */
#include "parsec_prof/dictionary/parsec_names.h"
#include "tools/dbpreader/field.h"
#include "tools/dbpreader/run/run.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

static void set_role(dbp_type_t *type, const char *name, dbp_field_role_t role)
{
    dbp_field_t *field = (dbp_field_t *)pp_type_field(type, name);
    if (field)
        field->role = role;
}

/* PaRSEC puts these fields in front of every task's own parameters. Before release 3.0, their names
 * start with "data_collection_". */
static void mark_internal_fields(dbp_type_t *type)
{
    static const char *const names[] = {"dc_key", "priority", "dc_dataid", "tcid", "trc"};
    for (size_t i = 0; i < sizeof names / sizeof *names && pp_type_field(type, "tcid"); i++)
        set_role(type, names[i], DBP_FIELD_ROLE_INTERNAL);
    for (uint32_t i = 0; i < type->nb_fields; i++)
        if (fnmatch("data_collection_*", type->fields[i].name, 0) == 0)
            set_role(type, type->fields[i].name, DBP_FIELD_ROLE_INTERNAL);
}

static void mark_message(dbp_type_t *type)
{
    bool sends = strcmp(type->name, "MPI_DATA_PLD_SND") == 0;
    if ((!sends && strcmp(type->name, "MPI_DATA_PLD_RCV") != 0) || !pp_type_field(type, "src") ||
        !pp_type_field(type, "dst"))
        return;
    type->flags |= sends ? DBP_TYPE_SENDS_OUTPUT : DBP_TYPE_RECEIVES_OUTPUT;
    set_role(type, "src", DBP_FIELD_ROLE_SOURCE_RANK);
    set_role(type, "dst", DBP_FIELD_ROLE_TARGET_RANK);
    set_role(type, "tcid", DBP_FIELD_ROLE_CLASS);
    set_role(type, "tid", DBP_FIELD_ROLE_TASK);
    set_role(type, "dep", DBP_FIELD_ROLE_OUTPUT);
    set_role(type, "msg_size", DBP_FIELD_ROLE_BYTES);
}

static void mark_trait_fields(dbp_type_t *type)
{
    set_role(type, "site", DBP_FIELD_ROLE_SITE);
    set_role(type, "peer", DBP_FIELD_ROLE_PEER);
    set_role(type, "communicator", DBP_FIELD_ROLE_GROUP);
    set_role(type, "team", DBP_FIELD_ROLE_GROUP);
    set_role(type, "round", DBP_FIELD_ROLE_ROUND);
    set_role(type, "bytes", DBP_FIELD_ROLE_BYTES);
    set_role(type, "holder", DBP_FIELD_ROLE_HOLDER);
    set_role(type, "iterations", DBP_FIELD_ROLE_ITERATIONS);
    if ((type->traits & PARSEC_PROF_KIND_MASK) == PARSEC_PROF_KIND_SECTION)
        set_role(type, "count", DBP_FIELD_ROLE_ITERATIONS);
    set_role(type, "members", DBP_FIELD_ROLE_MEMBERS);
    set_role(type, "position", DBP_FIELD_ROLE_POSITION);
    set_role(type, "tag", DBP_FIELD_ROLE_TAG);
}

/* The traits of a call of the MPI backend, by its name after "MPI_". The first match counts. */
static unsigned mpi_traits(const char *name)
{
    enum { STARTS = PARSEC_PROF_TYPE_NONBLOCKING, ALL = PARSEC_PROF_KIND_ALL_TO_ALL };
    static const struct {
        const char *pattern;
        unsigned traits;
    } rules[] = {{"Finalize", PARSEC_PROF_TYPE_SHUTDOWN | ALL},
                 {"*_init", 0},
                 /* Not all ranks of their communicator make these, so they must not be counted. */
                 {"@(Comm_create_group|*_from_group*)", 0},
                 {"@(Wait*|Test*|Win_wait)", PARSEC_PROF_TYPE_COMPLETES},
                 {"?(M)probe", PARSEC_PROF_KIND_PROBE},
                 {"I?(m)probe", PARSEC_PROF_KIND_PROBE | PARSEC_PROF_TYPE_COMPLETES},
                 {"?(I)@(Bcast|Scatter?(v))", PARSEC_PROF_KIND_FROM_ROOT},
                 {"?(I)@(Reduce|Gather?(v))", PARSEC_PROF_KIND_TO_ROOT},
                 {"?(I)?(Ex)scan", PARSEC_PROF_KIND_PREFIX},
                 {"?(I)Neighbor_*", PARSEC_PROF_KIND_NEIGHBOURS},
                 {"?(I)@(Barrier|All*|Reduce_scatter*)", ALL},
                 {"@(Comm_idup*|File_i*_all)", ALL | STARTS},
                 {"@(Comm|Intercomm|Cart|Graph|Dist_graph)_*", ALL},
                 {"Win_@(allocate*|create*|free|fence)", ALL},
                 {"File_@(open|close|sync|set_*|preallocate|seek_shared|*_all*|*_ordered*)", ALL},
                 {"@(Start*|Pready*|R@(put|get*|accumulate)|File_i*|Win_post)", STARTS}};
    unsigned traits = PARSEC_PROF_TYPE_CALL;
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        if (fnmatch(rules[i].pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0) {
            traits |= rules[i].traits;
            break;
        }
    bool is_immediate = name[0] == 'I' && strncmp(name, "Intercomm", strlen("Intercomm")) != 0;
    return is_immediate && !(traits & PARSEC_PROF_TYPE_COMPLETES) ? traits | STARTS : traits;
}

/* The fields tell the backend's types from those that a runtime has named after MPI's calls. */
static void add_mpi_traits(dbp_type_t *type)
{
    if (type->traits & ~PARSEC_PROF_TYPE_SHUTDOWN || strncmp(type->name, "MPI_", 4) != 0)
        return;
    bool is_call = type->role == PARSEC_PROF_ROLE_COMMUNICATION
                       ? pp_type_field(type, "communicator") || pp_type_field(type, "requests")
                       : fnmatch("MPI_@(Finalize|Abort)", type->name, FNM_EXTMATCH) == 0;
    if (is_call)
        type->traits |= mpi_traits(type->name + 4);
}

/* Whether the text before `end` ends as a place does: in ":12" or in "+0x1a40". */
static bool ends_in_place(const char *text, const char *end)
{
    const char *line = end, *offset = end;
    while (line > text && isdigit((unsigned char)line[-1]))
        line--;
    while (offset > text && isxdigit((unsigned char)offset[-1]))
        offset--;
    return (line < end && line > text && line[-1] == ':') ||
           (offset < end && offset - text > 3 && memcmp(offset - 3, "+0x", 3) == 0);
}

/* Release 1.0.0 named a construct "KIND function (PLACE)", "KIND PLACE" or "omp KIND". */
static bool names_construct(const char *name, const char *kind)
{
    size_t length = strlen(kind);
    if (strncmp(name, "omp ", 4) == 0)
        return strcmp(name + 4, kind) == 0;
    if (strncmp(name, kind, length) != 0 || name[length] != ' ')
        return false;
    const char *rest = name + length + 1, *end = rest + strlen(rest);
    if (end[-1] == ')') /* without a function, it is a task of a function named like the kind */
        return strstr(rest, " (") && ends_in_place(rest, end - 1);
    return !strchr(rest, ' ') && ends_in_place(rest, end);
}

/* The traits of a type that the OpenMP backend of release 1.0.0 defined, and else 0. */
static unsigned openmp_traits(const dbp_type_t *type)
{
    static const struct {
        const char *name, *fields;
        bool is_construct;
        parsec_prof_role_t role;
        unsigned traits;
    } known[] = {
        {"omp serial", "", false, PARSEC_PROF_ROLE_TASK, PARSEC_PROF_KIND_THREAD},
        {"parallel", "", true, PARSEC_PROF_ROLE_TASK, PARSEC_PROF_KIND_MEMBER},
        {"teams", "", true, PARSEC_PROF_ROLE_TASK, PARSEC_PROF_KIND_MEMBER},
        {"loop", "iterations{uint64_t}", true, PARSEC_PROF_ROLE_REGION, PARSEC_PROF_KIND_LOOP},
        {"sections", "count{uint64_t}", true, PARSEC_PROF_ROLE_REGION, PARSEC_PROF_KIND_SECTION},
        {"omp barrier", "", false, PARSEC_PROF_ROLE_WAIT, PARSEC_PROF_KIND_BARRIER},
        {"omp join", "", false, PARSEC_PROF_ROLE_WAIT, PARSEC_PROF_KIND_JOIN},
        {"omp lock", "", false, PARSEC_PROF_ROLE_WAIT, PARSEC_PROF_KIND_LOCK},
        {"omp critical", "", false, PARSEC_PROF_ROLE_WAIT, PARSEC_PROF_KIND_LOCK},
        {"omp ordered", "", false, PARSEC_PROF_ROLE_WAIT, PARSEC_PROF_KIND_LOCK},
        {"parsec_prof naming", "", false, PARSEC_PROF_ROLE_RUNTIME, PARSEC_PROF_TYPE_PROFILER}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (type->role == known[i].role && strcmp(type->field_string, known[i].fields) == 0 &&
            (known[i].is_construct ? names_construct(type->name, known[i].name)
                                   : strcmp(type->name, known[i].name) == 0))
            return known[i].traits;
    return 0;
}

void dbp_known_names_apply(run_type_t *entry)
{
    dbp_type_t *type = &entry->type;
    const char *scope_end = strstr(type->name, "::");
    type->short_name = scope_end ? scope_end + 2 : type->name;
    type->scope_length = scope_end ? (size_t)(scope_end - type->name) : 0;
    if (strcmp(type->name, "MPI_Finalize") == 0)
        type->traits |= PARSEC_PROF_TYPE_SHUTDOWN;
    if (!type->traits && !entry->is_parsec)
        type->traits = openmp_traits(type);
    if (!entry->is_parsec)
        add_mpi_traits(type);
    if (type->traits)
        mark_trait_fields(type);
    if (!entry->is_parsec)
        return;
    if (fnmatch("*" PP_PARSEC_UNTRACED, type->name, 0) == 0)
        type->flags |= DBP_TYPE_UNTRACED;
    mark_internal_fields(type);
    mark_message(type);
    set_role(type, "tpid", DBP_FIELD_ROLE_TASKPOOL);
    entry->is_parsec_task = type->role == PARSEC_PROF_ROLE_TASK;
    entry->result_field = entry->is_parsec_task ? pp_type_field(type, "trc") : NULL;
    entry->may_nest_in_itself =
        pp_parsec_has_task_fields(type->field_string) || strcmp(type->name, PP_PARSEC_FLUSH) == 0;
    /* A PINS_PAPI span covers one task only at the rate F1t, which its name states. */
    entry->reads_counters = type->role == PARSEC_PROF_ROLE_COUNTERS &&
                            (!strstr(type->name, "_F") || strstr(type->name, "_F1t"));
}

/* DTD makes a writer wait for earlier readers by counting them, so its graph has no such edges. A
 * run that uses it has its flushes, and its classes have no taskpool in their names. */
void dbp_known_names_find_dtd(dbp_run_t *run)
{
    bool has_flushes = false;
    for (size_t i = 0; i < run->types.count; i++)
        has_flushes |= strstr(run->types.items[i].type.name, PP_PARSEC_FLUSH) != NULL;
    for (size_t i = 0; i < run->types.count && has_flushes; i++) {
        run_type_t *entry = &run->types.items[i];
        if (entry->is_parsec_task && !strstr(entry->type.name, "::"))
            entry->type.flags |= DBP_TYPE_PARTLY_LINKED;
    }
}

const char *dbp_class_name(const char *name)
{
    if (strcmp(name, "parsec_" PP_PARSEC_FLUSH) == 0)
        return PP_PARSEC_FLUSH;
    for (const char *at; (at = strstr(name, "::"));)
        name = at + 2;
    return name;
}

const char *dbp_untraced_name(const char *class, char name[static PARSEC_PROF_MAX_NAME + 1])
{
    snprintf(name, PARSEC_PROF_MAX_NAME + 1, "%.256s" PP_PARSEC_UNTRACED, class);
    return name;
}

/* The keys that the recorder, its modules, the backends and PaRSEC itself store. */
static const char *const recorder_keys[] = {
    "hostname",     "recorder_*", "profile_*", "pins_*",     "papi_*",
    "mpi_*",        "openmp_*",   "opencl_*",  "steals*",    "start_monotonic_ns",
    "MEMORY_USAGE", "nb_cores",   "nb_vps",    "start_time", NULL};

/* DPLASMA stores some thirty figures. These tell its runs apart, and come first. */
static const char *const main_keys[] = {"GFLOPS",   "PARAM_M",  "PARAM_N", "PARAM_K", "PARAM_MB",
                                        "PARAM_NB", "PARAM_IB", "PARAM_P", "PARAM_Q"};

int dbp_key_importance(const char *key)
{
    for (const char *const *pattern = recorder_keys; *pattern; pattern++)
        if (fnmatch(*pattern, key, 0) == 0)
            return DBP_KEY_INTERNAL;
    for (size_t i = 0; i < sizeof main_keys / sizeof *main_keys; i++)
        if (strcmp(key, main_keys[i]) == 0)
            return (int)i;
    return DBP_KEY_ORDINARY;
}
