/* The causes of an empty result, the most certain first. */
#include "tools/parsec-prof/run/run.h"

#include "base/files/file.h"
#include "tools/cli/console.h"
#include "tools/cli/words.h"

#include <gelf.h>
#include <strings.h>
#include <sys/stat.h>

/* Opens the file that execvp() would run. */
static int open_program(const char *name)
{
    if (strchr(name, '/'))
        return open(name, O_RDONLY | O_CLOEXEC);
    for (const char *at = getenv("PATH"), *end; at; at = *end ? end + 1 : NULL) {
        char path[PATH_MAX];
        end = strchrnul(at, ':');
        snprintf(path, sizeof path, "%.*s%s%s", (int)(end - at), at, end > at ? "/" : "", name);
        if (access(path, X_OK) == 0)
            return open(path, O_RDONLY | O_CLOEXEC);
    }
    return -1;
}

static const char *obstacle_in(int fd, Elf *elf)
{
    struct stat file;
    if (fstat(fd, &file) != 0 || elf_kind(elf) != ELF_K_ELF)
        return NULL;
    if ((file.st_mode & S_ISUID && file.st_uid != getuid()) ||
        (file.st_mode & S_ISGID && file.st_gid != getgid()))
        return "it is set-user-id or set-group-id, so nothing can be preloaded into it. Run a "
               "copy without that mode";
    if (gelf_getclass(elf) != (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32))
        return "it is built for another word size than parsec_prof";
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return NULL;
    return "it is linked statically, so nothing can be preloaded into it. Link it dynamically";
}

static const char *obstacle_of(const char *program)
{
    int fd = open_program(program);
    if (fd < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    const char *obstacle = obstacle_in(fd, elf);
    elf_end(elf);
    close(fd);
    return obstacle;
}

/* A program that failed may not even have been loaded. */
static const char *guess(int status, const char *cause)
{
    return status ? "it failed before any runtime was traced, so see its own messages" : cause;
}

/* Takes the text of a registry's entry, which may be NULL. Returns NULL if it names no runtime. */
static const pp_runtime_t *runtime_of(const char *entry, size_t *backend)
{
    char *rest;
    *backend = entry && *entry ? strtoul(entry, &rest, 10) : PP_NB_BACKENDS;
    return *backend < PP_NB_BACKENDS
               ? &pp_backends[*backend].runtimes[strtoul(rest, NULL, 10) % PP_MAX_RUNTIMES]
               : NULL;
}

static const char *reason_in_runtime(const char *entry, const run_options_t *options,
                                     const run_setup_t *setup, int status)
{
    static word_t sentence;
    size_t backend;
    const pp_runtime_t *runtime = runtime_of(entry, &backend);
    if (!runtime)
        return guess(status, "it links parsec_prof, but recorded nothing");
    if (!options->backends[backend])
        return "--backends leaves out the runtime that it uses";
    if (!setup->is_installed[backend] || runtime->is_left_out)
        return "parsec_prof was built without the backend for its runtime";
    __auto_type off = pp_backends[backend].off_switch;
    const char *value = off.name ? getenv(off.name) : NULL;
    if (!value || strcasecmp(value, off.value) != 0)
        return guess(status, runtime->if_idle);
    sentence = word("%s=%s turns its runtime's tool interface off", off.name, off.value);
    return sentence.text;
}

static bool is_set_to(const char *parameter, const char *word, bool is_equal)
{
    char *value = run_parameter(parameter);
    bool result = value && *value && (strstr(value, word) != NULL) == is_equal;
    free(value);
    return result;
}

static const char *find_reason(const run_options_t *options, const run_setup_t *setup,
                               const run_outcome_t *outcome, int status)
{
    const char *runtime = run_outcome_find(outcome, PP_REGISTRY_RUNTIME);
    const char *obstacle = outcome->entries.count ? NULL : obstacle_of(options->program[0]);
    bool has_begun = run_outcome_find(outcome, PP_REGISTRY_TRACE) != NULL;
    if (obstacle)
        return obstacle;
    if (is_set_to("profile_filename", "<none>", true))
        return "profile_filename is <none>";
    if (has_begun && !outcome->traces.count)
        return "its trace could not be written, or was removed";
    if (has_begun && is_set_to("pins", "task_profiler", false))
        return "the parameter pins selects no module that records tasks. Add task_profiler";
    if (has_begun && is_set_to("mca_pins", "task_profiler", false))
        return "the parameter mca_pins selects no module that records tasks. Add task_profiler";
    if (has_begun)
        return "it started a runtime, but ran nothing that is traced";
    if (!status && run_outcome_find(outcome, PP_REGISTRY_EARLY_FORK))
        return "it forked, and ended before it used its runtime. If it goes on as a daemon, "
               "that writes NAME-pidPID-RANK.prof";
    if (runtime && is_set_to("profile_ranks", "all", false))
        return "the traced ranks may include none of this job's. Check --traced-ranks";
    if (runtime)
        return reason_in_runtime(runtime, options, setup, status);
    return guess(status, "it used neither parsec_prof nor a runtime that has a backend. Or it has "
                         "its runtime linked statically, or a wrapper cleared LD_PRELOAD, or it "
                         "goes on as a daemon");
}

void run_explain(const run_options_t *options, const run_setup_t *setup,
                 const run_outcome_t *outcome, int status)
{
    const char *child = run_outcome_find(outcome, PP_REGISTRY_UNTRACED_CHILD);
    if (child)
        pp_complain("child processes, such as %s, were not traced; --children traces them", child);
    size_t backend;
    const pp_runtime_t *runtime =
        runtime_of(run_outcome_find(outcome, PP_REGISTRY_RUNTIME), &backend);
    if (runtime && runtime->own_recorder)
        pp_complain("%s", runtime->if_idle);
    else if (!run_outcome_has_events(outcome))
        pp_complain("%s produced no events: %s", options->program[0],
                    child                         ? "see above"
                    : outcome->child_traces.count ? "only its children did"
                                                  : find_reason(options, setup, outcome, status));
}
