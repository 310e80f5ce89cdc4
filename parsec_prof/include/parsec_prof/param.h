/* MCA parameters. From strongest to weakest: parsec_prof_param_set(), `--mca NAME VALUE` on the
 * command line, the same given to mpirun, PARSEC_MCA_NAME in the environment,
 * ~/.parsec/mca-params.conf, and parsec_prof_param_set_default(). The recorder reads its own when a
 * trace starts. */
#ifdef PARSEC_PROF_DISABLE
#include <parsec_prof/idle.h>
#endif

#ifndef PARSEC_PROF_PARAM_H
#define PARSEC_PROF_PARAM_H

#include <parsec_prof/base.h>

PARSEC_PROF_BEGIN_DECLS

/* Sets a parameter, or forgets the setting if `value` is NULL. A value that one of the recorder's
 * parameters cannot take is refused with -EINVAL. */
PARSEC_PROF_API int parsec_prof_param_set(const char *name, const char *value);

/* The same, for a value that the user may override. */
PARSEC_PROF_API int parsec_prof_param_set_default(const char *name, const char *value);

/* Copies the value of any parameter, ours or not, and returns its length, as snprintf() does.
 * -ENOENT if no source sets it. */
PARSEC_PROF_API int parsec_prof_param_get(const char *name, char *buffer, size_t size);

/* Uses these arguments as the command line, and removes our `--mca` pairs from them; other pairs
 * stay for their owners, as do those that a PaRSEC in the process also reads. A further call adds
 * to the earlier ones. Without this call, or after one with NULL, the process's own command line is
 * read, and left as it is. Nothing after a `--` is read. */
PARSEC_PROF_API int parsec_prof_param_take_args(int *argc, char **argv);

enum {
    PARSEC_PROF_SOURCE_COMMAND_LINE = 1,
    PARSEC_PROF_SOURCE_ENVIRONMENT = 2,
    PARSEC_PROF_SOURCE_FILE = 4,
    PARSEC_PROF_SOURCE_ALL = 7
};

/* Chooses which sources are read besides the host's calls. The default is all of them. */
PARSEC_PROF_API void parsec_prof_param_set_sources(unsigned sources);

typedef struct parsec_prof_param {
    const char *name;
    const char *fallback; /* the default, as a user would write it */
    const char *help;
} parsec_prof_param_t;

/* The recorder's parameters, from 0 up; NULL after the last. */
PARSEC_PROF_API const parsec_prof_param_t *parsec_prof_param_describe(size_t index);

PARSEC_PROF_END_DECLS

#endif
