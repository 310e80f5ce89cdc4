/* Scenarios with calls that are neither messages nor collectives. */
#include "tests/mca/backends/mpi/scenarios.h"

#include <errno.h>
#include <stddef.h>

void pauses(void)
{
    MPI_Pcontrol(0);
    for (int i = 0; i < 100; i++)
        MPI_Barrier(MPI_COMM_WORLD);
    send_ints(2, !rank, 0, MPI_COMM_WORLD);
    receive_ints(!rank, 0, MPI_COMM_WORLD);
    MPI_Pcontrol(1);
    MPI_Pcontrol(2);
    MPI_Pcontrol(-1, "another tool's region");
    send_ints(3, !rank, 0, MPI_COMM_WORLD);
    receive_ints(!rank, 0, MPI_COMM_WORLD);
}

void windows(void)
{
    int *words;
    MPI_Win window;
    MPI_Win_allocate(sizeof(message_t), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &words,
                     &window);
    MPI_Win_fence(0, window);
    MPI_Put(content(5), 5, MPI_INT, !rank, 0, 5, MPI_INT, window);
    MPI_Win_fence(0, window);
    print_arrival(words);
    MPI_Win_free(&window);
}

void files(void)
{
    message_t in;
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, rank * sizeof in, content(6), 6, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_read_at(file, !rank * sizeof in, in, 2, MPI_INT, MPI_STATUS_IGNORE);
    print_arrival(in);
    MPI_File_close(&file);
}

static int copy_after_barrier(MPI_Comm comm, int key, void *state, void *value, void *copy,
                              int *is_copied)
{
    (void)comm, (void)key, (void)state, (void)value, (void)copy;
    MPI_Barrier(MPI_COMM_SELF);
    *is_copied = 0;
    return MPI_SUCCESS;
}

void call_in_callback(void)
{
    int key;
    MPI_Comm copy;
    MPI_Comm_create_keyval(copy_after_barrier, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
}

/* The child is this program too, without the profiler. */
void spawn(void)
{
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL) {
        MPI_Comm_spawn(program_invocation_name, (char *[]){"spawn", NULL}, 1, MPI_INFO_NULL, 0,
                       MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
        receive_ints(0, 0, other);
    } else {
        send_ints(2, 0, 0, other);
    }
    MPI_Comm_disconnect(&other);
}
