/* A runtime that records its own messages, and only takes the synchronisation from the backend. */
#include <errno.h>
#include <mpi.h>
#include <parsec_prof.h>
#include <parsec_prof/mpi_sync.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    parsec_prof_param_set("profile_mpi", "off");
    int wrong = parsec_prof_mpi_sync(0) != -ENOTCONN, rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    parsec_prof_init();
    wrong += parsec_prof_mpi_sync(MPI_Comm_c2f(MPI_COMM_NULL)) != -EINVAL;
    wrong += parsec_prof_mpi_sync(MPI_Comm_c2f(MPI_COMM_WORLD)) != 0;
    int type = parsec_prof_type("ball", PARSEC_PROF_ROLE_COMMUNICATION, NULL);
    for (int i = 0; i < 10; i++) {
        parsec_prof_span_t span = parsec_prof_begin(NULL, type, 0, i, NULL);
        if (i % 2 == rank) {
            parsec_prof_send(NULL, span, !rank, 0, 0, 0);
            usleep(20); /* a bare message is about as quick as the clocks can be compared */
            MPI_Send(NULL, 0, MPI_BYTE, !rank, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(NULL, 0, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            parsec_prof_receive(NULL, span, !rank, 0, 0, 0);
        }
        parsec_prof_end(NULL, span, NULL);
    }
    wrong += parsec_prof_mpi_sync(MPI_Comm_c2f(MPI_COMM_WORLD)) != 0;
    parsec_prof_fini();
    MPI_Finalize();
    return wrong + (parsec_prof_mpi_sync(0) != -ENOTCONN);
}
