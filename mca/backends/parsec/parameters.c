/* Makes PaRSEC trace when our parameters ask for it. PaRSEC reads neither `pins` nor the variables
 * of `mpirun --mca`, so what follows from them is put into the variables that it does read. */
#include "mca/backends/common/backend.h"
#include "mca/backends/parsec/dropin.h"
#include "parsec_prof/config/registry.h"

#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>

enum { NAME_SIZE = 128 };

/* The parameters that are ours too, and on which PaRSEC acts. */
static const char *const shared_names[] = {"profile_filename", "mca_pins", "profile_dot",
                                           "pins_papi_event", "pins_task_profiler_event"};

static const char *variable(const char *prefix, const char *name, char text[static NAME_SIZE])
{
    snprintf(text, NAME_SIZE, "%s%s", prefix, name);
    return text;
}

static void set_parsec_parameter(const char *name, const char *value)
{
    char text[NAME_SIZE];
    setenv(variable("PARSEC_MCA_", name, text), value, 1);
}

static bool is_given_to_mpirun_or_run(const char *name)
{
    char text[NAME_SIZE];
    return getenv(variable(PP_MPIRUN_MCA, name, text)) || getenv(variable(PP_RUN_MCA, name, text));
}

static bool selects_our_modules(void)
{
    char modules[8];
    return parsec_prof_param_get("pins", modules, sizeof modules) > 0 &&
           strcasecmp(modules, "none") != 0;
}

static bool needs_a_trace(const char *name)
{
    return strncmp(name, "profile_", strlen("profile_")) == 0
               ? strncmp(name, "profile_dot", strlen("profile_dot")) != 0
               : strncmp(name, "pins_", strlen("pins_")) == 0;
}

/* Someone who types one of our parameters expects a trace, and must not get silence instead. */
static void warn_of_idle_parameter(char **argv)
{
    const char *name = NULL;
    for (; argv[0] && argv[1]; argv++)
        if ((fnmatch("*-mca", argv[0], 0) == 0 || fnmatch("*-gmca", argv[0], 0) == 0) &&
            needs_a_trace(argv[1]))
            name = argv[1];
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, PP_MPIRUN_MCA, strlen(PP_MPIRUN_MCA)) == 0 &&
            needs_a_trace(*entry + strlen(PP_MPIRUN_MCA)))
            name = *entry + strlen(PP_MPIRUN_MCA);
    if (name)
        parsec_prof_warn("%.*s has no effect, as nothing is recorded: select a module with --mca "
                         "pins, or add --mca profile_filename NAME",
                         (int)strcspn(name, "="), name);
}

/* PaRSEC records its tasks only with its module task_profiler. A list of the user's that lacks it
 * is left alone, unless our modules would then see no tasks. */
static void select_task_profiler(void)
{
    static const char module[] = "task_profiler";
    char list[PATH_MAX];
    int length = parsec_prof_param_get("mca_pins", list, sizeof list - sizeof module);
    if (length < 0) {
        set_parsec_parameter("mca_pins", module);
    } else if ((size_t)length < sizeof list - sizeof module && !strstr(list, module) &&
               selects_our_modules()) {
        snprintf(list + length, sizeof list - length, "%s%s", length ? "," : "", module);
        set_parsec_parameter("mca_pins", list);
    }
}

/* This runs at load time, as PaRSEC reads these parameters before it first calls us. */
__attribute__((constructor)) static void pass_parameters(int argc, char **argv)
{
    (void)argc;
    if (!dlsym(RTLD_NEXT, "parsec_profiling_init"))
        return;
    int error = errno;
    char value[PATH_MAX];
    for (size_t i = 0; i < sizeof shared_names / sizeof *shared_names; i++)
        if (is_given_to_mpirun_or_run(shared_names[i]) &&
            parsec_prof_param_get(shared_names[i], value, sizeof value) >= 0)
            set_parsec_parameter(shared_names[i], value);
    bool is_named = parsec_prof_param_get("profile_filename", value, sizeof value) >= 0;
    if (is_named || selects_our_modules()) {
        set_parsec_parameter("profile_filename", is_named ? value : program_invocation_short_name);
        select_task_profiler();
    } else {
        warn_of_idle_parameter(argv);
    }
    errno = error;
}

/* PaRSEC calls this once its trace is open. By then it has put the pairs of its command line into
 * the environment, over what we had put there. */
void parsec_pins_init(void *context)
{
    __typeof__(&parsec_pins_init) next = pp_wrapped_function("parsec_pins_init", "libparsec");
    bool is_traced = dropin.phase >= DROPIN_OPEN;
    if (is_traced)
        select_task_profiler();
    if (next)
        next(context);
    if (is_traced && parsec_prof_is_on())
        dropin_start_dependencies(context);
}
