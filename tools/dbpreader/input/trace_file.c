/* Sources need to seek, so a gzip file is unpacked into a temporary one. */
#include "tools/dbpreader/input/trace_file.h"

#include "base/files/file.h"
#include "parsec_prof/format/live.h"
#include "tools/dbpreader/input/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { HEAD_BYTES = 1 << 16, IDENTITY_BYTES = 1 << 20, UNPACK_BYTES = 1 << 14 };

static int refuse(trace_file_t *trace, int status, const char *reason)
{
    return dbp_source_fail(trace->sink, status, "%s", reason ? reason : strerror(-status));
}

static int copy_unpacked(trace_file_t *trace, gzFile packed, int64_t limit)
{
    char chunk[UNPACK_BYTES];
    int count, error;
    for (trace->file.size = 0; trace->file.size < limit; trace->file.size += count) {
        if ((count = gzread(packed, chunk, sizeof chunk)) <= 0)
            break;
        int status = pp_write_at(trace->file.fd, chunk, (size_t)count, trace->file.size);
        if (status < 0)
            return status;
    }
    gzerror(packed, &error);
    if (error != Z_OK)
        trace->damage = error == Z_BUF_ERROR ? "cut short" : "damaged";
    return error == Z_MEM_ERROR ? -ENOMEM : 0;
}

static int unpack(trace_file_t *trace, const char *folder, int64_t limit)
{
    gzFile packed = gzdopen(trace->file.fd, "rb");
    if (!packed)
        return refuse(trace, -ENOMEM, NULL);
    trace->file.fd = pp_temp_file(folder);
    int status = trace->file.fd < 0 ? trace->file.fd : copy_unpacked(trace, packed, limit);
    gzclose(packed);
    if (status < 0)
        dbp_source_fail(
            trace->sink, status,
            "cannot unpack it in %.100s: %s; choose another folder with --spill-dir or TMPDIR",
            pp_temp_folder(folder), strerror(-status));
    return status;
}

static int pick_format(trace_file_t *trace, const uint8_t *head, size_t size)
{
    static const struct {
        const char *magic, *reason;
    } others[] = {
        {"\3757zXZ", "it is compressed with xz; unpack it with `xz -d`"},
        {"\050\265\057\375", "it is compressed with zstd; unpack it with `zstd -d`"},
        {"BZh", "it is compressed with bzip2; unpack it with `bzip2 -d`"},
    };
    const source_format_t *formats[] = {&source_format_native, &source_format_parsec};
    if (!size)
        return refuse(trace, -ENODATA,
                      trace->damage ? "its gzip compression is damaged"
                                    : "the file is empty: the run did not finish");
    if (size >= 4 && memcmp(head, "\211HDF", 4) == 0)
        return refuse(trace, -EMEDIUMTYPE, "it is an HDF5 file, not a trace");
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (size >= strlen(others[i].magic) &&
            memcmp(head, others[i].magic, strlen(others[i].magic)) == 0)
            return refuse(trace, -ENOEXEC, others[i].reason);
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        if (formats[i]->recognise(head, size)) {
            trace->format = formats[i];
            return 0;
        }
    }
    return refuse(trace, -ENOEXEC, "it is not a trace, or its header is destroyed");
}

static int recognise(trace_file_t *trace)
{
    uint8_t *head = malloc(HEAD_BYTES);
    int64_t size = head ? pp_read_at(trace->file.fd, head, HEAD_BYTES, 0) : -ENOMEM;
    int status = size < 0 ? refuse(trace, (int)size, NULL) : pick_format(trace, head, (size_t)size);
    free(head);
    return status;
}

static int open_bytes(trace_file_t *trace, const char *spill_folder, bool head_only)
{
    struct stat status;
    /* Without O_NONBLOCK, opening a pipe would wait for its writer. */
    trace->file.fd = open(trace->file.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (trace->file.fd < 0 || fstat(trace->file.fd, &status) != 0)
        return refuse(trace, -errno, NULL);
    if (!S_ISREG(status.st_mode))
        return refuse(trace, -ESPIPE, "it is not a regular file; save the trace to one first");
    trace->file.size = status.st_size;
    trace->device = status.st_dev;
    trace->inode = status.st_ino;
    uint8_t magic[2];
    if (pp_read_at(trace->file.fd, magic, 2, 0) == 2 && magic[0] == 0x1F && magic[1] == 0x8B)
        return unpack(trace, spill_folder, head_only ? IDENTITY_BYTES : INT64_MAX);
    return 0;
}

int dbp_trace_file_open(trace_file_t *trace, source_sink_t *sink, const char *path,
                        const char *spill_folder, bool head_only)
{
    *trace = (trace_file_t){.file.path = path, .sink = sink};
    int status = open_bytes(trace, spill_folder, head_only);
    if (status == 0)
        status = recognise(trace);
    if (status < 0)
        dbp_trace_file_close(trace);
    return status;
}

int dbp_trace_file_read(const trace_file_t *trace, source_t **source)
{
    if (trace->damage)
        dbp_source_damage(trace->sink, -1, -1,
                          "its gzip compression is %s; %lld bytes could be unpacked", trace->damage,
                          (long long)trace->file.size);
    return trace->format->open(&trace->file, trace->sink, source);
}

void dbp_trace_file_close(trace_file_t *trace)
{
    if (trace->file.path && trace->file.fd >= 0)
        close(trace->file.fd);
    trace->file.fd = -1;
}

/* Whether the name is that of a trace or of its .live file, compressed or not. */
static bool has_trace_name(const char *path)
{
    static const char *const suffixes[] = {".gz", ".xz", ".zst", ".bz2", PP_LIVE_SUFFIX};
    char name[NAME_MAX + 1];
    snprintf(name, sizeof name, "%s", basename(path));
    for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++)
        if (pp_ends_with(name, suffixes[i]))
            name[strlen(name) - strlen(suffixes[i])] = '\0';
    /* An output that is named after its trace, such as NAME.prof.old-1.h5, has a further dot. */
    const char *last = strrchr(name, '.');
    return last && dbp_path_is_trace(name) &&
           (strncmp(last, ".prof", 5) == 0 || strncmp(last, ".old-", 5) == 0);
}

static bool starts_a_trace(const uint8_t *head, size_t size)
{
    uint64_t first_word = 0;
    memcpy(&first_word, head, size < sizeof first_word ? size : sizeof first_word);
    return first_word == PP_AREA_HEADER || source_format_native.recognise(head, size) ||
           source_format_parsec.recognise(head, size);
}

int dbp_is_trace(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    if (has_trace_name(path))
        return 1;
    gzFile file = gzopen(path, "rbe"); /* it passes a file that is not compressed through */
    if (!file)
        return errno ? -errno : -ENOMEM;
    uint8_t *head = malloc(HEAD_BYTES);
    int size = head ? gzread(file, head, HEAD_BYTES) : 0;
    int result = head ? size > 0 && starts_a_trace(head, (size_t)size) : -ENOMEM;
    free(head);
    gzclose(file);
    return result;
}
