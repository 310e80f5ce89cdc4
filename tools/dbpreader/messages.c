/* Formats messages. Without a handler they go to standard error, made safe for a terminal. */
#include "tools/dbpreader/messages.h"

#include "base/files/file.h"
#include "base/text/safe_text.h"
#include "tools/dbpreader/source.h"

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

int dbp_source_fail(source_sink_t *sink, int status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(sink->failure, sizeof sink->failure, format, args);
    va_end(args);
    return status;
}

void dbp_source_damage(source_sink_t *sink, int32_t stream, int64_t offset, const char *format, ...)
{
    char reason[4608]; /* it may hold a path */
    va_list args;
    va_start(args, format);
    vsnprintf(reason, sizeof reason, format, args);
    va_end(args);
    if (sink->damage)
        sink->damage(sink, stream, offset < 0 ? -1 : offset, reason);
}
