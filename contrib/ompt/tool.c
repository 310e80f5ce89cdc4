/* Starts the backend when an OpenMP runtime asks for a tool, and ends it with the process. */
#include "contrib/ompt/tool.h"

#include "contrib/ompt/entries.h"
#include "contrib/ompt/sites.h"
#include "contrib/ompt/threads.h"
#include "contrib/support/start.h"
#include "parsec_prof/util/message.h"
#include "parsec_prof/util/text.h"

enum { DEFAULT_WINDOW = 1 << 18, LEAST_WINDOW = 16 };

tool_t tool;

static struct {
    const char *name;
    ompt_set_callback_t set_callback;
} runtime;

static const struct {
    const char *name;
    parsec_prof_role_t role;
} types[NB_TYPES] = {[TYPE_SERIAL] = {"omp serial", PARSEC_PROF_ROLE_TASK},
                     [TYPE_FORK] = {"omp fork", PARSEC_PROF_ROLE_RUNTIME},
                     [TYPE_JOIN] = {"omp join", PARSEC_PROF_ROLE_WAIT},
                     [TYPE_BARRIER] = {"omp barrier", PARSEC_PROF_ROLE_WAIT},
                     [TYPE_TASKWAIT] = {"omp taskwait", PARSEC_PROF_ROLE_WAIT},
                     [TYPE_TASKGROUP] = {"omp taskgroup", PARSEC_PROF_ROLE_WAIT},
                     [TYPE_DEPEND] = {"omp depend", PARSEC_PROF_ROLE_WAIT},
                     [TYPE_LOCK] = {"omp lock", PARSEC_PROF_ROLE_WAIT},
                     [TYPE_CRITICAL] = {"omp critical", PARSEC_PROF_ROLE_WAIT},
                     [TYPE_ORDERED] = {"omp ordered", PARSEC_PROF_ROLE_WAIT},
                     [TYPE_FULFILL] = {"omp fulfill", PARSEC_PROF_ROLE_NONE}};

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
    if (command < START || command > END || pp_peek(&threads_are_stopped))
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

static const callback_t callbacks[] = {
    {CALLBACK(thread_begin)},  {CALLBACK(thread_end)},     {CALLBACK(parallel_begin)},
    {CALLBACK(parallel_end)},  {CALLBACK(implicit_task)},  {CALLBACK(work)},
    {CALLBACK(task_create)},   {CALLBACK(task_schedule)},  {CALLBACK(sync_region_wait)},
    {CALLBACK(mutex_acquire)}, {CALLBACK(mutex_acquired)}, {CALLBACK(mutex_released)},
    {CALLBACK(nest_lock)},     {CALLBACK(control_tool)}};

static void register_callback(callback_t callback)
{
    if (runtime.set_callback(callback.event, callback.function) < ompt_set_sometimes)
        parsec_prof_warn("ompt: the runtime (%s) has no %s callback, so the trace lacks what that "
                         "tells; LLVM's libomp has it",
                         runtime.name, callback.name);
}

static void register_dependences(void)
{
    register_callback((callback_t){CALLBACK(dependences)});
}

void tool_ask_for_dependences(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_dependences);
}

/* Only libomp is known to heed a callback that is registered in the midst of creating a task. */
static void register_callbacks(bool is_libomp)
{
    for (size_t i = 0; i < sizeof callbacks / sizeof *callbacks; i++)
        register_callback(callbacks[i]);
    if (tool.has_dependences && !is_libomp)
        tool_ask_for_dependences();
}

static bool define_types(void)
{
    for (size_t i = 0; i < NB_TYPES; i++) {
        tool.types[i] = types[i].role == PARSEC_PROF_ROLE_TASK
                            ? parsec_prof_task_class(types[i].name, NULL)
                            : parsec_prof_type(types[i].name, types[i].role, NULL);
        if (tool.types[i] < 0)
            return false;
    }
    return true;
}

static size_t read_window(void)
{
    char text[32];
    uint64_t window;
    if (parsec_prof_param_get("pins_ompt_window", text, sizeof text) < 0)
        return DEFAULT_WINDOW;
    if (pp_parse_count(text, UINT32_MAX, &window) && window >= LEAST_WINDOW)
        return window;
    parsec_prof_warn("pins_ompt_window: \"%s\" is ignored; give a number from %d up", text,
                     LEAST_WINDOW);
    return DEFAULT_WINDOW;
}

/* Modules end in an exit handler that runs after this one, and are to see the task's end. */
static void end_task_at_exit(void)
{
    if (this_thread && this_thread->is_busy) /* a signal handler has called exit() */
        return;
    ENTER_THREAD;
    frame_end(thread->top);
}

static void stop_in_child(void)
{
    pp_poke(&threads_are_stopped, true);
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
    if (tool.is_started)
        return 0;
    pp_backend_start();
    tool.has_modules = parsec_prof_pins_has_observers();
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    bool is_wanted = set && (parsec_prof_is_on() || tool.has_modules);
    tool.is_started = is_wanted && define_types() && sites_start((const void *)set);
    if (!tool.is_started) {
        if (is_wanted)
            parsec_prof_warn("ompt: OpenMP is not recorded: %s", parsec_prof_last_error());
        parsec_prof_pins_fini();
        return 0;
    }
    warn_of_other_tools();
    tool.window = read_window();
    tool.has_dependences = parsec_prof_pins_wants(PARSEC_PROF_HOOK_DEPENDENCY);
    bool is_libomp = strncmp(runtime.name, "LLVM OMP", 8) == 0;
    tool.reads_bodies = is_libomp;
    parsec_prof_add_information("openmp_runtime", runtime.name);
    locks_start((const void *)set);
    entries_start();
    pp_prepare_fence();
    pthread_atfork(NULL, NULL, stop_in_child);
    atexit(end_task_at_exit);
    runtime.set_callback = set;
    register_callbacks(is_libomp);
    return 1;
}

/* The runtime may shut down after the recorder has, or never. This library's destructor comes
 * before the recorder's, which completes the trace. */
__attribute__((destructor)) static void stop(void)
{
    if (tool.is_started)
        threads_stop();
}

static void finalize(ompt_data_t *data)
{
    (void)data;
    stop();
}

PARSEC_PROF_API ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *name);

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *name)
{
    static ompt_start_tool_result_t result = {initialize, finalize, {0}};
    (void)version;
    runtime.name = name ? name : "unnamed";
    return &result;
}
