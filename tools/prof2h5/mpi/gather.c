/* The processes first settle each table's columns and where their own rows go in it. Each then cuts
 * and compresses its rows as the output's chunks, so process 0 repacks only the chunks that
 * straddle two shares. */
#include "tools/prof2h5/mpi/gather.h"

#include "tools/tables/fail.h"

#include <mpi.h>
#include <sys/stat.h>

/* Opening a file costs about as much as reading this many bytes. */
enum { BYTES_PER_OPEN = 4096 };

int process_number(void)
{
    int number;
    MPI_Comm_rank(MPI_COMM_WORLD, &number);
    return number;
}

static int nb_processes(void)
{
    int count;
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    return count;
}

bool processes_agree(uint64_t value)
{
    uint64_t bits[] = {value, ~value};
    MPI_Allreduce(MPI_IN_PLACE, bits, 2, MPI_UINT64_T, MPI_BOR, MPI_COMM_WORLD);
    return !(bits[0] & bits[1]);
}

static double weight(const dbp_node_t *node)
{
    struct stat status;
    return BYTES_PER_OPEN + (stat(node->filename, &status) == 0 ? (double)status.st_size : 0);
}

/* Each rank goes to the process in whose part of all the bytes its middle lies. Fills `bounds` with
 * each process's first node, and then the number of nodes. */
static void divide(const dbp_run_t *run, int nb_shares, uint64_t *bounds)
{
    PP_ARRAY(double) weights = {0};
    double total = 0, before = 0;
    for (const dbp_node_t *node; (node = dbp_run_node(run, weights.count));) {
        need_memory(pp_array_add(&weights, weight(node)));
        total += weights.items[weights.count - 1];
    }
    for (size_t i = 0; i < weights.count; before += weights.items[i++]) {
        int owner = i ? (int)((before + weights.items[i] / 2) / total * nb_shares) : 0;
        bounds[owner < nb_shares ? owner + 1 : nb_shares]++;
    }
    for (int share = 0; share < nb_shares; share++)
        bounds[share + 1] += bounds[share];
    pp_array_free(&weights);
}

void take_share(dbp_run_t *run)
{
    int self = process_number(), count = nb_processes();
    uint64_t *bounds = allocate((size_t)count + 1, sizeof *bounds);
    if (self == 0)
        divide(run, count, bounds);
    MPI_Bcast(bounds, count + 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    if (dbp_run_share(run, bounds[self], bounds[self + 1] - bounds[self]) < 0)
        fail("process %d cannot take its share of the ranks", self);
    free(bounds);
}

/* A stream of bytes from one process to another. It is sent in blocks, and synchronously, so that
 * they never pile up at the one process that receives. */
typedef struct {
    int peer;
    uint8_t *block;
    size_t used, size; /* `size` is for reading: the bytes in the block */
} channel_t;

enum { BLOCK_SIZE = 1 << 20, TAG = 0 };

static void channel_flush(channel_t *channel)
{
    if (channel->used)
        MPI_Ssend(channel->block, (int)channel->used, MPI_BYTE, channel->peer, TAG, MPI_COMM_WORLD);
    channel->used = 0;
}

/* This and channel_read() have the signatures that the reader's export and import take. */
static int channel_write(const void *bytes, size_t size, void *channel)
{
    channel_t *self = channel;
    for (size_t done = 0, step; done < size; done += step, self->used += step) {
        if (self->used == BLOCK_SIZE)
            channel_flush(self);
        step = size - done < BLOCK_SIZE - self->used ? size - done : BLOCK_SIZE - self->used;
        memcpy(self->block + self->used, (const char *)bytes + done, step);
    }
    return 0;
}

static void receive(channel_t *channel)
{
    MPI_Status status;
    int count;
    MPI_Recv(channel->block, BLOCK_SIZE, MPI_BYTE, channel->peer, TAG, MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, MPI_BYTE, &count);
    channel->used = 0;
    channel->size = (size_t)count;
}

static int channel_read(void *bytes, size_t size, void *channel)
{
    channel_t *self = channel;
    for (size_t done = 0, step; done < size; done += step, self->used += step) {
        if (self->used == self->size)
            receive(self);
        step = size - done < self->size - self->used ? size - done : self->size - self->used;
        memcpy((char *)bytes + done, self->block + self->used, step);
    }
    return 0;
}

static void settle_shapes(table_set_t *set)
{
    shape_t *shapes = allocate(set->nb_ids, sizeof *shapes);
    for (size_t id = 0; id < set->nb_ids; id++)
        if (set->tables[id])
            shapes[id] = set->tables[id]->shape;
    MPI_Allreduce(MPI_IN_PLACE, shapes, (int)(set->nb_ids * sizeof *shapes), MPI_BYTE, MPI_BOR,
                  MPI_COMM_WORLD);
    for (size_t id = 0; id < set->nb_ids; id++)
        if (set->tables[id])
            table_get_shaped(set, id, shapes[id]);
    free(shapes);
}

/* By table: the rows of the processes before this one. Undefined in process 0. */
static int64_t *find_first_rows(const table_set_t *set)
{
    int64_t *rows = allocate(set->nb_ids, sizeof *rows);
    for (size_t id = 0; id < set->nb_ids; id++)
        if (set->tables[id])
            rows[id] = table_nb_rows(set->tables[id]);
    MPI_Exscan(MPI_IN_PLACE, rows, (int)set->nb_ids, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    return rows;
}

/* Before each piece's data. Table 0 ends the pieces. */
typedef struct {
    uint64_t table;
    piece_t piece;
} label_t;

static void send_tables(table_set_t *set, const int64_t *first_rows, channel_t *channel)
{
    /* All of the work comes before the first send, which waits for the earlier processes. */
    for (size_t id = 0; id < set->nb_ids; id++) {
        if (set->tables[id]) {
            table_regroup(set->tables[id], first_rows);
            table_flush(set->tables[id]);
        }
    }
    spool_drain(set->spool);
    for (size_t id = 0; id < set->nb_ids; id++) {
        table_t *table = set->tables[id];
        label_t label = {.table = id};
        for (int64_t at; table && (at = spool_take(set->spool, &table->chain, &label.piece));) {
            channel_write(&label, sizeof label, channel);
            channel_write(spool_data(set->spool, at, &label.piece), label.piece.size, channel);
        }
    }
    channel_write(&(label_t){0}, sizeof(label_t), channel);
}

static void receive_tables(table_set_t *set, channel_t *channel)
{
    PP_ARRAY(uint8_t) data = {0};
    for (label_t label; channel_read(&label, sizeof label, channel), label.table;) {
        need_memory(pp_array_reserve(&data, label.piece.size));
        channel_read(data.items, label.piece.size, channel);
        table_adopt(table_get_shaped(set, label.table, label.piece.shape), label.piece, data.items);
    }
    pp_array_free(&data);
}

static void send_share(conversion_t *conversion, const int64_t *first_rows)
{
    channel_t channel = {0, .block = allocate(BLOCK_SIZE, 1)};
    send_tables(&conversion->layout.tables, first_rows, &channel);
    if (dbp_run_export(conversion->run, channel_write, &channel) < 0)
        fail("process %d cannot send its links", process_number());
    channel_flush(&channel);
    free(channel.block);
}

static void receive_share(conversion_t *conversion, int process)
{
    table_set_t *set = &conversion->layout.tables;
    int64_t first_row = table_nb_rows(table_get(set, TABLE_EVENTS));
    channel_t channel = {process, .block = allocate(BLOCK_SIZE, 1)};
    receive_tables(set, &channel);
    if (dbp_run_import(conversion->run, first_row, channel_read, &channel) < 0)
        fail("cannot take the links of process %d", process);
    free(channel.block);
}

void gather(conversion_t *conversion)
{
    settle_shapes(&conversion->layout.tables);
    int64_t *first_rows = find_first_rows(&conversion->layout.tables);
    if (process_number() != 0) {
        send_share(conversion, first_rows);
    } else {
        for (int process = 1; process < nb_processes(); process++)
            receive_share(conversion, process);
        if (dbp_run_join(conversion->run) < 0)
            fail("cannot join the links of the processes");
    }
    free(first_rows);
}
