/* Which of the processes below `parsec-prof run` are traced, and under what names. */
#ifndef PP_CONFIG_FAMILY_H
#define PP_CONFIG_FAMILY_H

#include "parsec_prof/config/config.h"

/* Empties or changes the name of a trace that is about to start, and enters it in the roster. Does
 * nothing outside that command. */
void pp_family_admit(pp_config_t *config);

#endif
