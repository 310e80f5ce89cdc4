/* Answers an OpenMP runtime that asks for a tool. */
#include "mca/backends/ompt/tool.h"

#include "mca/backends/openmp/backend.h"
#include "mca/backends/openmp/threads.h"
#include "parsec_prof/host/message.h"

bool tool_reads_bodies;

static const char *runtime_name;

static void on_thread_begin(ompt_thread_t kind, ompt_data_t *data)
{
    (void)data;
    thread_begin(kind == ompt_thread_worker);
}

static void on_thread_end(ompt_data_t *data)
{
    (void)data;
    thread_end();
}

/* omp_control_tool(), whose commands and results omp.h numbers. */
static int on_control_tool(uint64_t command, uint64_t modifier, void *argument, const void *address)
{
    enum { START = 1, PAUSE, FLUSH, END };
    enum { SUCCESS, IGNORED };
    (void)modifier, (void)argument, (void)address;
    if (command < START || command > END || pp_load_relaxed(&threads_are_stopped))
        return IGNORED;
    if (command == END)
        threads_stop();
    int status = command == START   ? parsec_prof_resume()
                 : command == PAUSE ? parsec_prof_pause()
                                    : parsec_prof_flush();
    return status < 0 ? IGNORED : SUCCESS;
}

typedef struct {
    ompt_callbacks_t event;
    ompt_callback_t function;
    const char *name;
} callback_t;

#define CALLBACK(name) ompt_callback_##name, (ompt_callback_t)on_##name, #name

/* Older headers have another name for it. */
#define MASKED ((ompt_callbacks_t)21)

static const callback_t callbacks[] = {{CALLBACK(thread_begin)},
                                       {CALLBACK(thread_end)},
                                       {CALLBACK(parallel_begin)},
                                       {CALLBACK(parallel_end)},
                                       {CALLBACK(implicit_task)},
                                       {CALLBACK(work)},
                                       {CALLBACK(task_create)},
                                       {CALLBACK(task_schedule)},
                                       {CALLBACK(sync_region_wait)},
                                       {CALLBACK(mutex_acquire)},
                                       {CALLBACK(mutex_acquired)},
                                       {CALLBACK(mutex_released)},
                                       {CALLBACK(nest_lock)},
                                       {CALLBACK(control_tool)},
                                       {MASKED, (ompt_callback_t)on_masked, "masked"}};

static void register_callbacks(ompt_set_callback_t set)
{
    for (size_t i = 0; i < sizeof callbacks / sizeof *callbacks; i++)
        if (set(callbacks[i].event, callbacks[i].function) < ompt_set_sometimes &&
            callbacks[i].event != ompt_callback_control_tool)
            backend_missed(
                &(bool){false},
                "The OpenMP runtime (%.100s) has no %s callback, so the trace lacks what "
                "that tells.",
                runtime_name, callbacks[i].name);
}

/* The runtime takes one tool, and looks at that list only if none is preloaded. */
static void warn_of_other_tools(void)
{
    const char *list = getenv("OMP_TOOL_LIBRARIES");
    if (list && *list && !strstr(list, "parsec_prof"))
        parsec_prof_warn("ompt: OpenMP takes one tool, so that of OMP_TOOL_LIBRARIES (%s) does not "
                         "run; leave the ompt backend out to use it",
                         list);
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *data)
{
    PP_KEEP_ERRNO;
    (void)device, (void)data;
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    if (!set || !backend_start(runtime_name))
        return 0;
    warn_of_other_tools();
    pp_store_relaxed(&tool_reads_bodies, strncmp(runtime_name, "LLVM OMP", 8) == 0);
    sites_set_runtime((const void *)set);
    regions_start(lookup);
    locks_start((const void *)set);
    entries_redirect_later_objects();
    register_callbacks(set);
    return 1;
}

/* A runtime that is unloaded asks for a tool again when it is next loaded. One that the program has
 * shut down, as by a hard pause, starts again without any. */
static void finalize(ompt_data_t *data)
{
    static bool is_reported;
    (void)data;
    if (pp_load_relaxed(&backend.is_exiting))
        threads_stop();
    else if (!backend_nb_dlcloses && !pp_load_relaxed(&threads_are_stopped))
        backend_missed(&is_reported,
                       "The program shut LLVM's OpenMP runtime down, as by a hard pause, "
                       "and any later use of it is not recorded.");
}

PARSEC_PROF_API ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *name);

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *name)
{
    static ompt_start_tool_result_t result = {initialize, finalize, {0}};
    (void)version;
    runtime_name = name ? name : "unnamed";
    return &result;
}
