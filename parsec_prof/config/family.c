/* A child is a process that descends from one which links a runtime or has started a trace. Any
 * other is a program, and of the programs that a script runs, the first gets the plain name. */
#include "parsec_prof/config/family.h"

#include "base/containers/hash.h"
#include "base/files/path.h"
#include "parsec_prof/config/buffer.h"
#include "parsec_prof/config/roster.h"

#include <errno.h>

enum { MAX_ANCESTORS = 64 };

/* Under PP_LOCK_TRACE. The family of a traced process that has forked this one, or 0. */
static uint64_t inherited_family;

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

bool pp_family_descends_from(int pid)
{
    int ancestor = getppid();
    for (int i = 0; i < MAX_ANCESTORS && ancestor > 1 && ancestor != pid; i++)
        ancestor = parent_of(ancestor);
    return ancestor == pid;
}

typedef struct {
    bool is_child, is_name_taken;
} standing_t;

static standing_t find_standing(const char *roster, const char *name, int rank)
{
    const char *text = secure_getenv(PP_RUN_PROGRAM);
    long program = text ? strtol(text, NULL, 10) : 0;
    standing_t standing = {.is_child = program > 0 && program != getpid()};
    pp_buffer_t buffer = {0};
    pp_buffer_add_file(&buffer, roster);
    pp_slice_t all = pp_buffer_text(&buffer);
    pp_roster_entry_t entry;
    for (const char *at = all.at; at && pp_roster_next(&at, all.at + all.length, &entry);) {
        if (entry.kind != PP_ROSTER_TRACE || entry.pid == getpid())
            continue;
        standing.is_name_taken |= entry.rank == rank && strcmp(entry.text, name) == 0;
        standing.is_child = standing.is_child || pp_family_descends_from(entry.pid);
    }
    pp_buffer_clear(&buffer);
    return standing;
}

void pp_family_inherit(uint64_t family)
{
    inherited_family = family;
}

void pp_family_enter(const pp_config_t *config, const char *base)
{
    pp_roster_add(secure_getenv(PP_RUN_ROSTER),
                  config->is_child ? PP_ROSTER_CHILD_TRACE : PP_ROSTER_TRACE, config->rank,
                  config->nonce, base);
}

void pp_family_admit(pp_config_t *config)
{
    const char *roster = secure_getenv(PP_RUN_ROSTER), *family = secure_getenv(PP_RUN_FAMILY);
    config->is_child = inherited_family != 0;
    config->family = inherited_family ? inherited_family
                     : family         ? pp_hash_text(family)
                                      : config->nonce;
    char base[PATH_MAX] = "";
    if (!roster || pp_absolute_path(config->filename, base, sizeof base) >= sizeof base)
        return; /* the writer refuses such a name, and says why */

    standing_t standing = find_standing(roster, base, config->rank);
    config->is_child |= standing.is_child;
    config->has_pid_in_name = config->is_child || standing.is_name_taken;
    if (config->is_child && !secure_getenv(PP_RUN_CHILDREN)) {
        config->filename[0] = '\0';
        pp_roster_add(roster, PP_ROSTER_UNTRACED_CHILD, config->rank, 0,
                      program_invocation_short_name);
        return;
    }
    pp_family_enter(config, base);
}
