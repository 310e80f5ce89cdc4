/* The scout is preloaded into every process below `parsec-prof run`, because the file of a wrapper
 * says nothing about the program behind it. It looks at what the process links. Where that calls
 * for another preloaded library, it executes the process again, before any code of it has run.
 *
 * That includes the C library's constructor, so `environ` is not set yet: the scout changes the
 * array that will become it. */
#include "parsec_prof/config/roster.h"
#include "tools/parsec-prof/run/scout/imports.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#define EXPORTED __attribute__((visibility("default")))
#define PRELOAD "LD_PRELOAD"
#define PINS "PARSEC_MCA_mca_pins"
/* Only for the execution that the scout starts: LD_PRELOAD as it was before. */
#define OWN_PRELOAD "PARSEC_PROF_RUN_" PRELOAD

static struct {
    char **argv, **envp;
    const char *roster;
    bool is_traced;
} scout;

static char **slot_of(const char *name)
{
    size_t length = strlen(name);
    for (char **slot = scout.envp; *slot; slot++)
        if (strncmp(*slot, name, length) == 0 && (*slot)[length] == '=')
            return slot;
    return NULL;
}

/* NULL if it is unset or empty. */
static const char *value_of(const char *name)
{
    char **slot = slot_of(name);
    return slot && (*slot)[strlen(name) + 1] ? *slot + strlen(name) + 1 : NULL;
}

/* The path that started the process, which gives it its name, unless that was a script's. */
static const char *own_path(void)
{
    const char *path = (const char *)getauxval(AT_EXECFN), *self = "/proc/self/exe";
    struct stat given, running;
    bool is_same = path && stat(path, &given) == 0 && stat(self, &running) == 0 &&
                   given.st_dev == running.st_dev && given.st_ino == running.st_ino;
    return is_same ? path : self;
}

/* Returns only if the process cannot be executed again. `dropin` may be empty. */
static void start_again(const char *dropin)
{
    const char *before = value_of(PRELOAD), *pins = value_of(PP_RUN_PINS);
    size_t count = 0;
    while (scout.envp[count])
        count++;
    char **envp = calloc(count + 3, sizeof *envp), *added[3] = {NULL};
    /* Without a base, the dynamic linker was run as a program, and its arguments are gone. */
    if (envp && before && getauxval(AT_BASE) &&
        asprintf(&added[0], PRELOAD "=%s:%s", before, dropin) > 0 &&
        asprintf(&added[1], OWN_PRELOAD "=%s", before) > 0 &&
        (!pins || slot_of(PINS) || asprintf(&added[2], PINS "=%s", pins) > 0)) {
        memcpy(envp, scout.envp, count * sizeof *envp);
        envp[slot_of(PRELOAD) - scout.envp] = added[0];
        envp[count] = added[1];
        envp[count + 1] = added[2];
        execve(own_path(), scout.argv, envp);
    }
    free(envp);
}

/* Keeps what was added for this process from its children. Returns whether anything was. */
static bool restore_preload(void)
{
    char **own = slot_of(OWN_PRELOAD), **preload = slot_of(PRELOAD);
    if (!own || !preload)
        return false;
    *preload = *own + strlen(OWN_PRELOAD) - strlen(PRELOAD);
    for (; *own; own++)
        own[0] = own[1];
    return true;
}

/* Only PaRSEC before 3.0 has this. Its other calls have the drop-in's names but other arguments, so
 * it keeps its own recorder. */
extern void parsec_profiling_thread_init(void) __attribute__((weak, visibility("default")));

static const char *linked_runtime(void)
{
    if (parsec_profiling_thread_init)
        return PP_OLD_PARSEC;
    static const char *const runtimes[] = {"libparsec", "libparsec_prof_stub", "libgomp", "libomp",
                                           "libiomp5",  "libOpenCL",           "libmpi"};
    const char *preload = value_of(PRELOAD);
    for (size_t i = 0; i < sizeof runtimes / sizeof *runtimes; i++) {
        char file[32];
        snprintf(file, sizeof file, "%s.so", runtimes[i]);
        if (scout_is_loaded(runtimes[i]) && !(preload && strstr(preload, file)))
            return runtimes[i];
    }
    return scout_imports("__cyg_profile_func_enter") ? "functions" : NULL;
}

static void become_program(const char *runtime)
{
    static char entry[sizeof PP_RUN_PROGRAM + 16];
    char **slot = slot_of(PP_RUN_PROGRAM);
    snprintf(entry, sizeof entry, PP_RUN_PROGRAM "=%d", (int)getpid());
    if (slot)
        *slot = entry;
    pp_roster_add(scout.roster, PP_ROSTER_RUNTIME, 0, 0, runtime);
}

static void look_around(void)
{
    bool is_again = restore_preload();
    const char *program = value_of(PP_RUN_PROGRAM);
    bool is_child = program && strtol(program, NULL, 10) != getpid();
    scout.roster = value_of(PP_RUN_ROSTER);
    scout.is_traced = scout.roster && (!is_child || value_of(PP_RUN_CHILDREN));
    const char *runtime = scout.is_traced ? linked_runtime() : NULL;
    if (!runtime)
        return;
    const char *dropin = scout_is_loaded("libparsec") ? value_of(PP_RUN_DROPIN) : NULL;
    if (!is_again && dropin)
        start_again(parsec_profiling_thread_init ? "" : dropin);
    if (!is_child)
        become_program(runtime);
}

__attribute__((constructor)) static void at_load(int argc, char **argv, char **envp)
{
    (void)argc;
    int error = errno;
    scout.argv = argv;
    scout.envp = envp;
    look_around();
    errno = error;
}

/* GCC's AddressSanitizer otherwise refuses to start behind any preloaded library. */
EXPORTED const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
