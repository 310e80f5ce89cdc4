/* Another PMPI tool, which counts the sends and barriers that it sees. With -DLOOKS_UP it finds the
 * library's functions with RTLD_NEXT, and otherwise it calls them by their PMPI names. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#ifdef LOOKS_UP
#define NEXT(name) ((__typeof__(&MPI_##name))dlsym(RTLD_NEXT, "MPI_" #name))
#else
#define NEXT(name) PMPI_##name
#endif

static int nb_starts, nb_sends, nb_barriers;

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    nb_starts++;
    return NEXT(Init_thread)(argc, argv, required, provided);
}

int MPI_Send(const void *buffer, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm)
{
    nb_sends++;
    return NEXT(Send)(buffer, count, type, peer, tag, comm);
}

int MPI_Barrier(MPI_Comm comm)
{
    nb_barriers++;
    return NEXT(Barrier)(comm);
}

int MPI_Finalize(void)
{
    fprintf(stderr, "tool: %d start, %d sends, %d barrier\n", nb_starts, nb_sends, nb_barriers);
    return NEXT(Finalize)();
}
