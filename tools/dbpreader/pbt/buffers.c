/* Reads buffers, and checks the links between them. */
#include "base/files/file.h"
#include "tools/dbpreader/pbt/pbt.h"

enum { SELF = 0, NEXT = 8, COUNT = 16, KIND = 24 };

int64_t dbp_pbt_read(const pbt_input_t *input, void *data, int64_t size, int64_t offset)
{
    int64_t left = offset < input->file->size ? input->file->size - offset : 0;
    int64_t count = pp_read_at(input->file->fd, data, (size_t)(size < left ? size : left), offset);
    if (count < 0)
        return dbp_source_fail(input->sink, (int)count, "%s", strerror((int)-count));
    return count;
}

uint8_t *dbp_pbt_marks(const pbt_input_t *input)
{
    return calloc((size_t)(input->file->size / input->pbt->buffer_size / 8 + 1), 1);
}

const char *dbp_pbt_check_link(const pbt_input_t *input, const uint8_t *marks, int64_t offset)
{
    int64_t index = offset / input->pbt->buffer_size;
    if (offset == PBT_END_OF_CHAIN)
        return "the chain of buffers ends early";
    if (offset <= 0 || offset % input->pbt->buffer_size)
        return "the link to the next buffer is damaged";
    if (offset > input->file->size - PBT_BUFFER_HEAD)
        return "the next buffer is past the end of the file, which is cut short";
    return marks[index / 8] >> index % 8 & 1 ? "the chain of buffers loops" : NULL;
}

void dbp_pbt_mark(const pbt_input_t *input, uint8_t *marks, int64_t offset)
{
    int64_t index = offset / input->pbt->buffer_size;
    marks[index / 8] |= 1 << index % 8;
}

const char *dbp_pbt_check_head(const pbt_t *pbt, const uint8_t *bytes, int64_t size, int64_t offset,
                               int kind, pbt_head_t *head)
{
    if (size < PBT_BUFFER_HEAD)
        return "the file is cut short";
    head->next = (int64_t)pbt_u64(bytes + NEXT, pbt->is_swapped);
    head->count = pbt_u64(bytes + COUNT, pbt->is_swapped);
    if (pbt_u64(bytes + SELF, pbt->is_swapped) != (uint64_t)offset || bytes[KIND] != kind)
        return "the buffer's header is damaged";
    return NULL;
}
