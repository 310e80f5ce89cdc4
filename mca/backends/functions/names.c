/* A name comes from the module's symbol table, else from its separate debug file, else it is the
 * module and an offset. */

#include "base/symbols/demangle.h"
#include "base/symbols/fortran.h"
#include "base/symbols/source.h"
#include "base/symbols/symbols.h"
#include "mca/backends/functions/table.h"
#include "parsec_prof/hooks/shared.h"
#include "parsec_prof/host/message.h"

#include <inttypes.h>
#include <parsec_prof/region.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

typedef struct known {
    struct known *next;
    uintptr_t bias;
    char *real_path; /* or NULL */
    pp_symbols_t symbols;
    bool is_announced, is_warned_of;
    char path[];
} known_t;

/* What is found under the lock, and used outside it. */
typedef struct {
    char *symbol, *name, *file;
    const known_t *to_announce, *to_warn_of;
} finding_t;

static struct {
    pthread_once_t once;
    pthread_mutex_t lock; /* never held in a call to the recorder, which may wait for a thread */
    known_t *modules;
    unsigned nb_announced;
    bool wants_files;
} names = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};

static void lock(void)
{
    pthread_mutex_lock(&names.lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&names.lock);
}

/* Debug information is slow to read, and only a filter by source files needs it. */
static bool filter_has_files(void)
{
    char *path = pp_param_copy(parsec_prof_param_get, "profile_filter_file", ""), *line = NULL;
    FILE *filter = path && *path ? fopen(path, "re") : NULL;
    bool found = false;
    for (size_t size = 0; filter && !found && getline(&line, &size, filter) > 0;)
        found = strstr(line, "SCOREP_FILE_NAMES_BEGIN") != NULL;
    if (filter)
        fclose(filter);
    free(line);
    free(path);
    return found;
}

static void start(void)
{
    names.wants_files = filter_has_files();
    pthread_atfork(lock, unlock, unlock);
}

static known_t *open_module(const module_t *module)
{
    for (known_t *known = names.modules; known; known = known->next)
        if (known->bias == module->bias && strcmp(known->path, module->path) == 0)
            return known;
    size_t size = strlen(module->path) + 1;
    known_t *known = malloc(sizeof *known + size);
    if (!known)
        return NULL;
    *known = (known_t){names.modules, module->bias, .real_path = realpath(module->path, NULL)};
    memcpy(known->path, module->path, size);
    pp_symbols_read(&known->symbols, module->path);
    return names.modules = known;
}

/* Resolves "." and ".." by the text alone, as the sources need not be on this machine. */
static char *absolute_path(const char *directory, const char *file)
{
    char *path;
    bool is_relative = *file != '/' && directory;
    if (asprintf(&path, "%s%s%s", is_relative ? directory : "", is_relative ? "/" : "", file) < 0)
        return NULL;
    if (*path != '/')
        return path;
    char *end = path;
    for (const char *part = path; *(part += strspn(part, "/"));) {
        size_t length = strcspn(part, "/");
        if (length == 2 && strncmp(part, "..", 2) == 0) {
            while (end > path && *--end != '/')
                continue;
        } else if (length != 1 || *part != '.') {
            *end++ = '/';
            end = (char *)memmove(end, part, length) + length;
        }
        part += length;
    }
    *end = '\0';
    return path;
}

static finding_t find(const segment_t *segment)
{
    finding_t finding = {0};
    known_t *known = open_module(&segment->module);
    if (!known)
        return finding;
    const char *symbol = pp_symbols_find(&known->symbols, segment->address - known->bias);
    source_t source = {0};
    bool is_fortran_main = symbol && strcmp(symbol, PP_FORTRAN_MAIN) == 0;
    if (!symbol || is_fortran_main || names.wants_files)
        source = source_find(&segment->module, (point_t){POINT_ENTRY, segment->address, 0});
    symbol = symbol ? symbol : source_symbol(&segment->module, segment->address);
    finding.symbol = symbol ? strdup(symbol) : NULL;
    if (finding.symbol)
        finding.name = is_fortran_main && source.function
                           ? strdup(source.function)
                           : pp_function_name_in(&known->symbols, symbol);
    finding.file = source.file ? absolute_path(source.directory, source.file) : NULL;
    finding.to_announce = known->is_announced ? NULL : known;
    finding.to_warn_of = symbol || known->is_warned_of ? NULL : known;
    known->is_announced = true;
    known->is_warned_of |= !symbol;
    return finding;
}

static char *name_by_place(const void *function, const segment_t *segment)
{
    const char *path = segment->module.path;
    char *real = path ? realpath(path, NULL) : NULL, *name;
    int length = asprintf(&name, "%s+0x%" PRIxPTR, path ? basename(real ? real : path) : "code",
                          (uintptr_t)function - segment->module.bias);
    free(real);
    return length < 0 ? NULL : name;
}

static const char *path_of(const known_t *module)
{
    return module->real_path ? module->real_path : module->path;
}

static void report_modules(const finding_t *finding)
{
    if (finding->to_announce && parsec_prof_is_on()) {
        char key[sizeof PP_MODULE_KEY + 16];
        snprintf(key, sizeof key, PP_MODULE_KEY "%u", pp_add_relaxed(&names.nb_announced, 1));
        parsec_prof_add_information(key, path_of(finding->to_announce));
    }
    if (finding->to_warn_of && parsec_prof_regions_are_on())
        parsec_prof_warn("functions: %.600s lacks symbols, so functions are named by their "
                         "offsets; do not strip it",
                         path_of(finding->to_warn_of));
}

/* The inline functions of our headers, and our Fortran module, are instrumented with the program.
 * As regions, they would end inside the regions that they begin. */
static bool is_ours(const char *name)
{
    static const char *const prefixes[] = {"parsec_prof_", "parsec_prof::", "__parsec_prof_MOD_"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static int define(const char *name, const finding_t *finding)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (is_ours(name) || (finding->symbol && is_ours(finding->symbol)))
        return FUNCTION_IGNORED;
    int region = parsec_prof_region_define(&(parsec_prof_region_spec_t){
        sizeof(parsec_prof_region_spec_t), name, finding->symbol, finding->file});
    /* With nothing to record for, no filter has judged it yet. */
    if (region == -EAGAIN || !parsec_prof_regions_are_on())
        return FUNCTION_NEW;
    if (region < 0 && !atomic_flag_test_and_set(&warned))
        parsec_prof_warn("functions: a function is not recorded: %s", parsec_prof_last_error());
    if (region < 0)
        PP_MISSED_ONCE("Some functions were not recorded, as their types could not be defined.");
    return region < 0 || parsec_prof_region_is_ignored(region) ? FUNCTION_IGNORED : region;
}

int names_define(const void *function)
{
    PP_KEEP_ERRNO;
    int could_be_cancelled;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &could_be_cancelled);
    pthread_once(&names.once, start);
    segment_t segment = {0};
    finding_t finding = {0};
    if (segment_find(function, &segment)) {
        segment.module.path = *segment.module.path ? segment.module.path : "/proc/self/exe";
        lock();
        finding = find(&segment);
        unlock();
    }
    char *name = finding.symbol ? finding.name : name_by_place(function, &segment);
    if (!name)
        PP_MISSED_ONCE("Some function calls were not recorded, as memory ran out.");
    int region = name ? define(name, &finding) : FUNCTION_NEW;
    report_modules(&finding);
    free(name);
    free(finding.symbol);
    free(finding.file);
    pthread_setcancelstate(could_be_cancelled, NULL);
    return region;
}

/* The handlers that have run, in the order in which they first did. */
static struct {
    const void *list[NSIG];
    unsigned nb_checked;
} handlers;

void names_note_handler(const void *handler)
{
    for (size_t i = 0; i < NSIG; i++) {
        const void *known = NULL;
        /* Relaxed: only the address itself is shared. */
        if (__atomic_compare_exchange_n(&handlers.list[i], &known, handler, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED) ||
            known == handler)
            return;
    }
}

/* The handler stays out of the table, where it would no longer keep its callees from the trace. */
void names_report_handlers(bool may_allocate)
{
    const void *handler;
    for (unsigned i; (i = pp_load_relaxed(&handlers.nb_checked)) < NSIG &&
                     (handler = pp_load_relaxed(&handlers.list[i]));) {
        pp_store_relaxed(&handlers.nb_checked, i + 1);
        if (!may_allocate || names_define(handler) > 0)
            PP_MISSED_ONCE(
                "Signal handlers, and the functions that they called, were not recorded.");
    }
}
