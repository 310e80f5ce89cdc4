/* Runs the program once, and times it. */
#ifndef PP_REFINE_LAUNCH_H
#define PP_REFINE_LAUNCH_H

#include "tools/parsec-prof/refine/options.h"

/* These give nanoseconds, or -1 after a message. The program reads nothing, and what it prints
 * replaces the file `log`. `traces` is a name as for profile_filename. */
double launch_baseline(const refine_options_t *options, const char *log);
double launch_traced(const refine_options_t *options, const char *log, char *traces, char *filter);

/* Shows the end of a log on standard error. */
void launch_show_log(const char *log);
/* Shows the first warnings of the recorder in it. */
void launch_show_warnings(const char *log);

#endif
