/* Moves a journal's blocks to and from its file. */
#include "tools/analysis/journal.h"

#include "base/files/file.h"

#include <errno.h>
#include <unistd.h>

void journal_init(journal_t *journal, const char *folder, int *error)
{
    journal->folder = folder;
    journal->error = error;
    journal->fd = -1;
}

void journal_free(journal_t *journal)
{
    if (journal->fd >= 0)
        close(journal->fd);
    journal->fd = -1;
    pp_array_free(&journal->sizes);
}

static int write_block(journal_t *journal)
{
    if (journal->fd < 0 && (journal->fd = pp_temp_file(journal->folder)) < 0)
        return journal->fd;
    int64_t offset = (int64_t)journal->sizes.count * JOURNAL_BLOCK;
    int status = pp_write_at(journal->fd, journal->block, JOURNAL_BLOCK, offset);
    if (status < 0)
        return status;
    return pp_array_add(&journal->sizes, (uint32_t)journal->used) ? 0 : -ENOMEM;
}

void journal_spill(journal_t *journal)
{
    if (!*journal->error)
        *journal->error = write_block(journal);
    journal->used = 0;
}

static int read_block(journal_reader_t *reader, size_t block)
{
    size_t size = reader->journal->sizes.items[block];
    if (!reader->buffer && !(reader->buffer = malloc(JOURNAL_BLOCK)))
        return -ENOMEM;
    int64_t got =
        pp_read_at(reader->journal->fd, reader->buffer, size, (int64_t)block * JOURNAL_BLOCK);
    if (got != (int64_t)size)
        return got < 0 ? (int)got : -EIO;
    reader->at = reader->buffer;
    reader->end = reader->buffer + size;
    return 0;
}

bool journal_refill(journal_reader_t *reader)
{
    const journal_t *journal = reader->journal;
    size_t block = reader->next_block++;
    if (block < journal->sizes.count && !*journal->error &&
        !(*journal->error = read_block(reader, block)))
        return true;
    free(reader->buffer);
    reader->buffer = NULL;
    reader->at = reader->end = journal->block;
    if (block == journal->sizes.count && !*journal->error)
        reader->end += journal->used;
    return reader->at != reader->end;
}
