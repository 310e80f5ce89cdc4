/* Formats messages. Without a handler they go to standard error, made safe for a terminal. */
#include "tools/dbpreader/messages.h"

#include "base/files/file.h"
#include "base/text/safe_text.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

void dbp_say(const dbp_options_t *options, dbp_level_t level, const char *format, ...)
{
    char text[4096], safe[sizeof text];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    if (options->message)
        options->message(level, text, options->context);
    else
        fprintf(stderr, "dbpreader: %s\n", pp_safe_text(safe, sizeof safe, text));
}

int dbp_fail_resource(const dbp_options_t *options, int status)
{
    if (status == -ENOMEM)
        return dbp_fail(options, status, "out of memory");
    return dbp_fail(options, status, PP_TEMP_FAILURE(options->spill_folder, status));
}
