/* Says what is wrong with a file. PaRSEC's interface has no handler, so it goes to standard error.
 */
#include "base/files/file.h"
#include "tools/dbpreader/compat/compat.h"
#include "tools/dbpreader/labels.h"
#include "tools/dbpreader/messages.h"

#include <errno.h>
#include <inttypes.h>

enum { FAULTS_SHOWN = 3 };

static const dbp_options_t to_standard_error = {.size = sizeof to_standard_error};

void compat_damage(compat_reading_t *reading, const char *reason)
{
    if (!reading->file->was_read && ++reading->nb_faults <= FAULTS_SHOWN)
        dbp_say(&to_standard_error, DBP_LEVEL_PROBLEM, "%s: %s", reading->file->path, reason);
}

static void take_damage(source_sink_t *sink, int32_t stream, int64_t offset, const char *reason)
{
    (void)stream;
    (void)offset;
    compat_damage((compat_reading_t *)sink, reason);
}

compat_reading_t compat_reading(dbp_file_t *file)
{
    return (compat_reading_t){.sink.damage = take_damage, .file = file};
}

static void report_failure(const compat_reading_t *reading, int status)
{
    const char *path = reading->file->path;
    if (*reading->sink.failure)
        dbp_say(&to_standard_error, DBP_LEVEL_FAILURE, "%s: %s", path, reading->sink.failure);
    else if (status == -ENOMEM)
        dbp_say(&to_standard_error, DBP_LEVEL_FAILURE, "%s: out of memory", path);
    else
        dbp_say(&to_standard_error, DBP_LEVEL_FAILURE,
                "%s: its events need a temporary file in %s: %s; choose another folder with TMPDIR",
                path, pp_temp_folder(NULL), strerror(-status));
}

void compat_finish(compat_reading_t *reading, int status)
{
    dbp_file_t *file = reading->file;
    if (reading->nb_faults > FAULTS_SHOWN)
        dbp_say(&to_standard_error, DBP_LEVEL_PROBLEM,
                "%s has %" PRIu64 " more problem%s; `dbpreader check` lists all", file->path,
                reading->nb_faults - FAULTS_SHOWN, pp_plural(reading->nb_faults - FAULTS_SHOWN));
    if (status < 0) {
        report_failure(reading, status);
        file->error = file->reader->error = status;
    }
    dbp_trace_file_close(&reading->trace);
}
