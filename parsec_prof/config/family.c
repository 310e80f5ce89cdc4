/* A child is a process that descends from one which links a runtime or has started a trace. Any
 * other is a program, and of the programs that a script runs, the first gets the plain name. */
#include "parsec_prof/config/family.h"

#include "parsec_prof/config/buffer.h"
#include "parsec_prof/config/roster.h"
#include "parsec_prof/util/path.h"

#include <errno.h>

enum { MAX_ANCESTORS = 64 };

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

static bool descends_from(int pid)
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
        standing.is_child = standing.is_child || descends_from(entry.pid);
    }
    pp_buffer_clear(&buffer);
    return standing;
}

void pp_family_admit(pp_config_t *config)
{
    const char *roster = secure_getenv(PP_RUN_ROSTER);
    if (!roster || !config->filename[0])
        return;
    char name[PATH_MAX] = "";
    size_t used = pp_absolute_path(config->filename, name, sizeof name);
    if (used + sizeof "-pid2147483647" > sizeof name)
        return; /* the writer refuses such a name, and says why */

    standing_t standing = find_standing(roster, name, config->rank);
    if (standing.is_child && !secure_getenv(PP_RUN_CHILDREN)) {
        config->filename[0] = '\0';
        pp_roster_add(roster, PP_ROSTER_UNTRACED_CHILD, config->rank,
                      program_invocation_short_name);
        return;
    }
    if (standing.is_child || standing.is_name_taken)
        snprintf(name + used, sizeof name - used, "-pid%d", (int)getpid());
    memcpy(config->filename, name, sizeof name);
    pp_roster_add(roster, standing.is_child ? PP_ROSTER_CHILD_TRACE : PP_ROSTER_TRACE, config->rank,
                  name);
}
