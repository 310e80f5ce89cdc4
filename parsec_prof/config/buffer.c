/* A growing text that starts in its own struct. */
#include "parsec_prof/config/text.h"

#include "base/text/utf8.h"
#include "parsec_prof/host/message.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LENGTH = 16 << 20 }; /* Linux keeps a command line under 6 MiB */

static int make_room(pp_buffer_t *buffer, size_t length)
{
    if (length > MAX_LENGTH - buffer->length)
        return EFBIG;
    size_t needed = buffer->length + length;
    if (needed <= (buffer->heap ? buffer->heap_size : sizeof buffer->local))
        return 0;
    char *heap = realloc(buffer->heap, 2 * needed);
    if (!heap)
        return ENOMEM;
    if (!buffer->heap)
        memcpy(heap, buffer->local, buffer->length);
    buffer->heap = heap;
    buffer->heap_size = 2 * needed;
    return 0;
}

void pp_buffer_add(pp_buffer_t *buffer, const void *bytes, size_t length)
{
    if (!buffer->error)
        buffer->error = make_room(buffer, length);
    if (buffer->error)
        return;
    memcpy((buffer->heap ? buffer->heap : buffer->local) + buffer->length, bytes, length);
    buffer->length += length;
}

static void add_content(pp_buffer_t *buffer, int fd)
{
    char piece[2048];
    ssize_t length;
    while (!buffer->error && (length = read(fd, piece, sizeof piece)) != 0) {
        if (length > 0)
            pp_buffer_add(buffer, piece, (size_t)length);
        else if (errno != EINTR)
            buffer->error = errno;
    }
}

void pp_buffer_add_file(pp_buffer_t *buffer, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0) {
        buffer->error = errno;
        return;
    }
    struct stat status;
    if (fstat(fd, &status) != 0)
        buffer->error = errno;
    else if (S_ISDIR(status.st_mode))
        buffer->error = EISDIR;
    else if (S_ISREG(status.st_mode))
        add_content(buffer, fd);
    close(fd);
}

void pp_buffer_add_text_file(pp_buffer_t *buffer, const char *path)
{
    pp_buffer_add_file(buffer, path);
    pp_slice_t text = pp_buffer_text(buffer);
    if (memchr(text.at, '\0', text.length))
        buffer->error = EILSEQ;
}

const char *pp_buffer_failure(const pp_buffer_t *buffer)
{
    return buffer->error == EILSEQ ? PP_HAS_ZERO_BYTES : pp_strerror(buffer->error);
}

pp_slice_t pp_buffer_text(const pp_buffer_t *buffer)
{
    return (pp_slice_t){buffer->heap ? buffer->heap : buffer->local,
                        buffer->error ? 0 : buffer->length};
}

void pp_buffer_clear(pp_buffer_t *buffer)
{
    free(buffer->heap);
    buffer->heap = NULL;
    buffer->length = buffer->heap_size = 0;
    buffer->error = 0;
}
