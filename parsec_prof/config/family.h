/* Which of the processes that descend from a traced one, or from `parsec-prof run`, are traced, and
 * under what names. */
#ifndef PP_CONFIG_FAMILY_H
#define PP_CONFIG_FAMILY_H

#include "parsec_prof/config/config.h"

#include <sys/types.h>

/* Gives a trace that is about to start its family, or empties its filename. Below the command, it
 * also enters the trace in the roster. */
void pp_family_admit(pp_config_t *config);
/* Enters it once more, as it has taken the FOLDER/NAME `base` instead. */
void pp_family_enter(const pp_config_t *config, const char *base);

/* In the child of a fork() that a traced process of this family made, or one of its forks. */
void pp_family_inherit(uint64_t family, pid_t parent, bool is_parent_traced);
/* Whether such a child is to be traced though it has not asked for it: under `--children`, or if by
 * now it is a daemon, which has left its session or outlived its parent. */
bool pp_family_traces_fork(const pp_config_t *parents);

bool pp_family_descends_from(int pid);

#endif
