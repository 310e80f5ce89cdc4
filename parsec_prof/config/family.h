/* Which of the processes that descend from a traced one, or from `parsec-prof run`, are traced, and
 * under what names. */
#ifndef PP_CONFIG_FAMILY_H
#define PP_CONFIG_FAMILY_H

#include "parsec_prof/config/config.h"

/* Gives a trace that is about to start its family, or empties its filename. Below the command, it
 * also enters the trace in the roster. */
void pp_family_admit(pp_config_t *config);
/* Enters it once more, as it has taken the FOLDER/NAME `base` instead. */
void pp_family_enter(const pp_config_t *config, const char *base);

/* In the child of a fork() that a traced process of this family made. */
void pp_family_inherit(uint64_t family);

bool pp_family_descends_from(int pid);

#endif
