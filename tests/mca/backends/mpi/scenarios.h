/* A plain MPI program. Each message starts with its sender and its size, and is printed by its
 * receiver as soon as it is complete: so the output says what the links must be. */
#ifndef TESTS_MPI_SCENARIOS_H
#define TESTS_MPI_SCENARIOS_H

#include <mpi.h>

enum { ROOM = 64, WORDS = 512 };

typedef int message_t[WORDS];

extern int rank, size;

/* Sets the two, for all that follows. */
void find_rank(MPI_Comm world);
/* The content of a message of that many ints, from 2 to WORDS. It lasts. */
const int *content(int count);
void send_ints(int count, int peer, int tag, MPI_Comm comm);
void receive_ints(int source, int tag, MPI_Comm comm);
void post(int *buffer, int source, int tag, MPI_Request *request);
void print_arrival(const int *buffer);

void out_of_order(void), completions(void), persistent(void), probes(void), oddities(void);
void communicators(void), collectives(void), threads(void);
void reversed(void), freed_receive(void), freed_wildcard(void);
void pauses(void), windows(void), files(void), call_in_callback(void), spawn(void);
/* These do nothing before MPI 4. */
void exchanges(void), partitions(void), persistent_collectives(void), sessions(void);

#endif
