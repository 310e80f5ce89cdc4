/* A child is a process that descends from one which links a runtime or has started a trace. Any
 * other is a program, and of the programs that a script runs, the first gets the plain name. */
#include "parsec_prof/config/config.h"

#include "base/containers/hash.h"
#include "base/files/path.h"
#include "parsec_prof/config/registry.h"
#include "parsec_prof/config/text.h"

#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { MAX_ANCESTORS = 64 };

/* Under PP_LOCK_TRACE. What a process knows that a traced one has forked, directly or not. */
static struct {
    uint64_t tree_id; /* 0 in any other process */
    pid_t session;    /* the traced process's */
    pid_t parent;
    bool is_noted; /* as untraced, in the registry */
} inherited;

/* A word that a traced process shares with its forks. One of them that does not record either says
 * so in time for the trace, or learns that it is too late and must start a trace of its own. */
enum { FORK_IS_UNTRACED = 1, TRACE_HAS_ENDED = 2 };
static struct {
    uint32_t *word;
    pid_t owner;
} shared;

static const char *run_variable(const char *name)
{
    return getauxval(AT_SECURE) ? NULL : pp_getenv(name);
}

/* 0 if unknown. */
static int parent_of(int pid)
{
    char path[32], line[256] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    const char *after_name = read(fd, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
    close(fd);
    return after_name && strlen(after_name) > 4 ? (int)strtol(after_name + 4, NULL, 10) : 0;
}

bool pp_descends_from(int pid)
{
    int ancestor = getppid();
    for (int i = 0; i < MAX_ANCESTORS && ancestor > 1 && ancestor != pid; i++)
        ancestor = parent_of(ancestor);
    return ancestor == pid;
}

typedef struct {
    int ancestor; /* 0 unless the process is a child */
    bool is_name_taken;
} lineage_t;

static int program_pid(void)
{
    const char *text = run_variable(PP_RUN_PROGRAM);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

/* Whether this is the program of `parsec-prof run`, or a fork of it. */
static bool is_program;

/* So that the command can tell why a program that has become a daemon left no trace. */
static void note_fork(void)
{
    static bool is_noted;
    int error = errno;
    if (!shared.owner && !__atomic_exchange_n(&is_noted, true, __ATOMIC_RELAXED))
        pp_registry_add(run_variable(PP_RUN_REGISTRY), PP_REGISTRY_EARLY_FORK, 0, 0, "");
    errno = error;
}

__attribute__((constructor(102))) static void at_load(void)
{
    if ((is_program = program_pid() == getpid()))
        pthread_atfork(note_fork, NULL, NULL);
}

static lineage_t find_lineage(const char *registry, const char *name, int rank)
{
    int program = program_pid();
    lineage_t lineage = {.ancestor = program > 0 && program != getpid() ? program : 0};
    pp_buffer_t buffer = {0};
    pp_buffer_add_file(&buffer, registry);
    pp_slice_t all = pp_buffer_text(&buffer);
    pp_registry_entry_t entry;
    for (const char *at = all.at; at && pp_registry_next(&at, all.at + all.length, &entry);) {
        if (entry.kind != PP_REGISTRY_TRACE || entry.pid == getpid())
            continue;
        lineage.is_name_taken |= entry.rank == rank && strcmp(entry.text, name) == 0;
        if (pp_descends_from(entry.pid))
            lineage.ancestor = entry.pid;
    }
    pp_buffer_clear(&buffer);
    return lineage;
}

void pp_tree_inherit(uint64_t tree_id, pid_t parent, bool is_parent_traced)
{
    inherited.tree_id = tree_id;
    inherited.parent = parent;
    inherited.is_noted = false;
    if (is_parent_traced)
        inherited.session = getsid(0);
}

static bool is_daemon(void)
{
    return inherited.tree_id && (getsid(0) != inherited.session || getppid() != inherited.parent);
}

/* Returns false if the process is to be traced after all. */
static bool leave_untraced(int rank, int ancestor)
{
    if (run_variable(PP_RUN_CHILDREN) || is_daemon())
        return false;
    if (is_program && !inherited.tree_id) /* there may never be a trace to say that it is missing */
        return false;
    if (inherited.tree_id &&
        (!shared.word ||
         __atomic_fetch_or(shared.word, FORK_IS_UNTRACED, __ATOMIC_RELAXED) & TRACE_HAS_ENDED))
        return false;
    if (!inherited.is_noted)
        pp_registry_add(run_variable(PP_RUN_REGISTRY), PP_REGISTRY_UNTRACED_CHILD, rank,
                        (uint64_t)ancestor, program_invocation_short_name);
    return inherited.is_noted = true;
}

bool pp_tree_traces_fork(const pp_config_t *parents)
{
    return !leave_untraced(parents->rank, 0);
}

bool pp_tree_was_untraced(void)
{
    return inherited.is_noted;
}

void pp_tree_open(void)
{
    if (shared.owner != getpid() || !shared.word) {
        void *word = mmap(NULL, sizeof *shared.word, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        shared.word = word == MAP_FAILED ? NULL : word;
        shared.owner = getpid();
    }
    if (shared.word)
        __atomic_store_n(shared.word, 0, __ATOMIC_RELAXED);
}

/* It allocates nothing, as exit() may have interrupted malloc(). */
static bool registry_has_untraced_child(const char *path)
{
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return false;
    struct stat file;
    char *all = fstat(fd, &file) == 0 ? mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                                      : MAP_FAILED;
    close(fd);
    if (all == MAP_FAILED)
        return false;
    bool is_found = false;
    pp_registry_entry_t entry;
    for (const char *at = all; !is_found && pp_registry_next(&at, all + file.st_size, &entry);)
        is_found = entry.kind == PP_REGISTRY_UNTRACED_CHILD && entry.nonce == (uint64_t)getpid();
    munmap(all, file.st_size);
    return is_found;
}

bool pp_tree_close(void)
{
    return (shared.word &&
            __atomic_fetch_or(shared.word, TRACE_HAS_ENDED, __ATOMIC_RELAXED) & FORK_IS_UNTRACED) ||
           registry_has_untraced_child(run_variable(PP_RUN_REGISTRY));
}

void pp_tree_register(const pp_config_t *config, const char *base)
{
    pp_registry_add(run_variable(PP_RUN_REGISTRY),
                    config->is_child ? PP_REGISTRY_CHILD_TRACE : PP_REGISTRY_TRACE, config->rank,
                    config->nonce, base);
}

void pp_tree_admit(pp_config_t *config)
{
    const char *registry = run_variable(PP_RUN_REGISTRY), *tree_id = run_variable(PP_RUN_TREE);
    config->is_child = inherited.tree_id != 0;
    config->tree_id = inherited.tree_id ? inherited.tree_id
                      : tree_id         ? pp_hash_text(tree_id)
                                        : config->nonce;
    char base[PATH_MAX] = "";
    if (!registry || pp_absolute_path(config->filename, base, sizeof base) >= sizeof base)
        return; /* the writer refuses such a name, and says why */

    lineage_t lineage = find_lineage(registry, base, config->rank);
    config->is_launched = true;
    config->is_child |= lineage.ancestor != 0;
    config->has_pid_in_name |= config->is_child || lineage.is_name_taken;
    if (config->is_child && leave_untraced(config->rank, lineage.ancestor)) {
        config->filename[0] = '\0';
        return;
    }
    pp_tree_register(config, base);
}
