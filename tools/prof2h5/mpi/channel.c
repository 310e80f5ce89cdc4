/* Sends are synchronous, so that blocks never pile up at the one process that receives. */
#include "tools/prof2h5/mpi/channel.h"

#include "tools/tables/fail.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIZE = 1 << 20, TAG = 0 };

channel_t channel_open(int peer)
{
    return (channel_t){.peer = peer, .block = allocate(BLOCK_SIZE, 1)};
}

void channel_flush(channel_t *channel)
{
    if (channel->used)
        MPI_Ssend(channel->block, (int)channel->used, MPI_BYTE, channel->peer, TAG, MPI_COMM_WORLD);
    channel->used = 0;
}

int channel_write(const void *bytes, size_t size, void *channel)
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

int channel_read(void *bytes, size_t size, void *channel)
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

void channel_close(channel_t *channel)
{
    free(channel->block);
}
