/* A stream of bytes from one MPI process to another, sent in blocks. */
#ifndef PROF2H5_MPI_CHANNEL_H
#define PROF2H5_MPI_CHANNEL_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    int peer;
    uint8_t *block;
    size_t used, size; /* `size` is for reading: the bytes in the block */
} channel_t;

/* One end, for writing or for reading. */
channel_t channel_open(int peer);

/* These have the signatures that the reader's export and import take, and return 0. */
int channel_write(const void *bytes, size_t size, void *channel);
int channel_read(void *bytes, size_t size, void *channel);

/* Sends what has been written and not sent. */
void channel_flush(channel_t *channel);

void channel_close(channel_t *channel);

#endif
