/* A run is a row of blocks, each of which can be decoded by itself. An entry in a block is a row of
 * varints: the step from the address before, the kind and `is_cut`, and two groups. A group is its
 * size, and for each task the zigzag step from the task before. */
#include "mca/backends/openmp/history.h"

#include "base/storage/bytes.h"

/* A block ends with the entry that fills it, so no search has to pass a large group. */
enum { BLOCK_SIZE = 192, VARINT_SIZE = 10, VARINTS_OF_PLACE = 6 };

typedef struct {
    uint64_t last_address;
    size_t end; /* in the run's bytes */
} block_t;

typedef struct archive_run {
    PP_ARRAY(uint8_t) bytes;
    PP_ARRAY(block_t) blocks;
    uint64_t first_address;
    uint64_t last_task; /* that was written */
    size_t weight;
} run_t;

static void run_free(run_t *run)
{
    pp_array_free(&run->bytes);
    pp_array_free(&run->blocks);
}

static size_t block_start(const run_t *run, size_t index)
{
    return index ? run->blocks.items[index - 1].end : 0;
}

/* ---- Writing ---- */

static uint8_t *put_group(run_t *run, uint8_t *at, const group_t *group)
{
    size_t nb_others = group_nb_others(group), count = group->newest ? nb_others + 1 : 0;
    at = pp_put_varint(at, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t task = i < nb_others ? group->others->items[i] : group->newest;
        at = pp_put_varint(at, pp_zigzag(task - run->last_task));
        run->last_task = task;
    }
    return at;
}

/* The entry's address is above all that the run has. */
static bool append(run_t *run, const entry_t *entry)
{
    size_t nb_others = group_nb_others(&entry->last) + group_nb_others(&entry->before);
    size_t count = run->blocks.count;
    if (!count)
        run->first_address = entry->address;
    if (!count || run->bytes.count - block_start(run, count - 1) >= BLOCK_SIZE) {
        if (!pp_array_push(&run->blocks))
            return false;
        run->last_task = 0;
    }
    if (!pp_array_reserve(&run->bytes,
                          run->bytes.count + VARINT_SIZE * (VARINTS_OF_PLACE + nb_others)))
        return false;
    block_t *block = &run->blocks.items[run->blocks.count - 1];
    uint8_t *at = run->bytes.items + run->bytes.count;
    at = pp_put_varint(at, entry->address - block->last_address);
    at = pp_put_varint(at, 2U * entry->kind + entry->is_cut);
    at = put_group(run, at, &entry->last);
    at = put_group(run, at, &entry->before);
    run->bytes.count = (size_t)(at - run->bytes.items);
    run->weight += 1 + nb_others;
    *block = (block_t){entry->address, run->bytes.count};
    return true;
}

/* ---- Reading ---- */

/* It stands after the address of an entry, unless it is done. */
typedef struct {
    const run_t *run;
    size_t next_block;
    pp_input_t input; /* the rest of the block */
    uint64_t address, task;
    bool is_done;
} cursor_t;

static void read_address(cursor_t *cursor)
{
    const run_t *run = cursor->run;
    if (cursor->input.at == cursor->input.end) {
        cursor->is_done = cursor->next_block == run->blocks.count;
        if (cursor->is_done)
            return;
        size_t start = block_start(run, cursor->next_block);
        size_t end = run->blocks.items[cursor->next_block++].end;
        cursor->input = pp_input(run->bytes.items + start, end - start);
        cursor->address = cursor->task = 0;
    }
    cursor->address += pp_get_varint(&cursor->input);
}

static cursor_t cursor_at(const run_t *run, size_t block)
{
    cursor_t cursor = {.run = run, .next_block = block};
    read_address(&cursor);
    return cursor;
}

static uint64_t read_task(cursor_t *cursor)
{
    return cursor->task += pp_unzigzag(pp_get_varint(&cursor->input));
}

static bool read_group(cursor_t *cursor, group_t *group)
{
    size_t count = pp_get_varint(&cursor->input);
    if (count > 1) {
        predecessors_t *others = group->others = calloc(1, sizeof *others);
        if (!others || !pp_array_reserve(others, count - 1))
            return false;
        while (others->count < count - 1)
            others->items[others->count++] = read_task(cursor);
    }
    group->newest = count ? read_task(cursor) : 0;
    return true;
}

/* These two go on to the next entry. The caller frees the groups, also after a failure. */
static bool read_entry(cursor_t *cursor, entry_t *entry)
{
    uint64_t flags = pp_get_varint(&cursor->input);
    *entry = (entry_t){.address = cursor->address,
                       .kind = (uint8_t)(flags / 2),
                       .is_cut = flags % 2,
                       .is_used = true};
    if (!read_group(cursor, &entry->last) || !read_group(cursor, &entry->before))
        return false;
    read_address(cursor);
    return true;
}

static void skip_entry(cursor_t *cursor)
{
    pp_get_varint(&cursor->input);
    for (int group = 0; group < 2; group++)
        for (size_t count = pp_get_varint(&cursor->input); count; count--)
            read_task(cursor);
    read_address(cursor);
}

static bool visit_entry(cursor_t *cursor, archive_visit_t *visit, void *argument)
{
    entry_t entry;
    bool ok = read_entry(cursor, &entry) && visit(&entry, argument);
    entry_free(&entry);
    return ok;
}

static bool visit_run(const run_t *run, archive_visit_t *visit, void *argument)
{
    bool ok = true;
    for (cursor_t cursor = cursor_at(run, 0); ok && !cursor.is_done;)
        ok = visit_entry(&cursor, visit, argument);
    return ok;
}

/* Whether the run has the address, at which the cursor then stands. */
static bool seek(const run_t *run, uint64_t address, cursor_t *cursor)
{
    size_t low = 0, high = run->blocks.count - 1;
    if (address < run->first_address || address > run->blocks.items[high].last_address)
        return false;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (run->blocks.items[middle].last_address < address)
            low = middle + 1;
        else
            high = middle;
    }
    for (*cursor = cursor_at(run, low); cursor->address < address;)
        skip_entry(cursor);
    return cursor->address == address;
}

/* ---- The archive ---- */

static bool append_to(entry_t *entry, void *run)
{
    return append(run, entry);
}

static bool merge_newest_two(archive_t *archive)
{
    run_t *newer = &archive->runs.items[archive->runs.count - 1], *older = newer - 1, both = {0};
    cursor_t new = cursor_at(newer, 0), old = cursor_at(older, 0);
    /* Growing by steps would leave holes in the program's heap. */
    size_t size = older->bytes.count + newer->bytes.count;
    if (!pp_array_reserve(&both.bytes, size + size / 8))
        return false;
    while (!new.is_done || !old.is_done) {
        bool takes_new = old.is_done || (!new.is_done &&new.address <= old.address);
        if (takes_new && !old.is_done && new.address == old.address)
            skip_entry(&old);
        if (!visit_entry(takes_new ? &new : &old, append_to, &both)) {
            run_free(&both);
            return false;
        }
    }
    archive->weight -= older->weight + newer->weight - both.weight;
    run_free(older);
    run_free(newer);
    *older = both;
    archive->runs.count--;
    return true;
}

static bool should_merge(const archive_t *archive, size_t most_weight)
{
    if (archive->runs.count < 2)
        return false;
    const run_t *newer = &archive->runs.items[archive->runs.count - 1], *older = newer - 1;
    return older->weight < 2 * newer->weight && older->weight + newer->weight <= most_weight;
}

typedef struct {
    uint64_t address;
    const entry_t *entry;
} sorted_t;

static int compare_addresses(const void *a, const void *b)
{
    return PP_COMPARE(((const sorted_t *)a)->address, ((const sorted_t *)b)->address);
}

static bool pack(const entries_t *entries, run_t *run)
{
    PP_ARRAY(sorted_t) sorted = {0};
    bool ok = true;
    for (size_t i = 0; i < entries->capacity && ok; i++)
        if (entries->slots[i].last.newest)
            ok = pp_array_add(&sorted, (sorted_t){entries->slots[i].address, &entries->slots[i]});
    pp_array_sort(&sorted, compare_addresses);
    for (size_t i = 0; i < sorted.count && ok; i++)
        ok = append(run, sorted.items[i].entry);
    pp_array_free(&sorted);
    return ok;
}

bool archive_add(archive_t *archive, const entries_t *entries, size_t most_weight)
{
    run_t run = {0};
    if (!pack(entries, &run) || (run.weight && !pp_array_add(&archive->runs, run))) {
        run_free(&run);
        return false;
    }
    archive->weight += run.weight;
    while (should_merge(archive, most_weight))
        if (!merge_newest_two(archive))
            return false;
    return true;
}

bool archive_find(const archive_t *archive, uint64_t address, entry_t *entry)
{
    *entry = (entry_t){0};
    for (size_t i = archive->runs.count; i--;) {
        cursor_t cursor;
        if (!seek(&archive->runs.items[i], address, &cursor))
            continue;
        if (read_entry(&cursor, entry))
            return true;
        entry_free(entry);
        return false;
    }
    return true;
}

bool archive_visit(archive_t *archive, archive_visit_t *visit, void *argument)
{
    while (archive->runs.count > 1)
        if (!merge_newest_two(archive))
            return false;
    return !archive->runs.count || visit_run(archive->runs.items, visit, argument);
}

bool archive_trim(archive_t *archive, size_t kept_weight, archive_visit_t *visit, void *argument)
{
    run_t *runs = archive->runs.items;
    while (archive->runs.count && archive->weight - runs->weight >= kept_weight) {
        if (!visit_run(runs, visit, argument))
            return false;
        archive->weight -= runs->weight;
        run_free(runs);
        memmove(runs, runs + 1, --archive->runs.count * sizeof *runs);
    }
    return true;
}

void archive_free(archive_t *archive)
{
    for (size_t i = 0; i < archive->runs.count; i++)
        run_free(&archive->runs.items[i]);
    pp_array_free(&archive->runs);
    archive->weight = 0;
}
