/* Wraps the calls of MPI-IO that move data or wait for other ranks. */
#include "mca/backends/mpi/objects.h"

// clang-format off
#define ON_FILE(name, parameters, arguments, bytes) \
    CALL_ON(File_##name, (MPI_File object, LIST parameters), (object, LIST arguments), MPI_UNDEFINED, bytes)

OPENING(File_open, (MPI_Comm comm, const char *path, int mode, MPI_Info info, MPI_File *made),
        (comm, path, mode, info, made), 0)
CLOSING(File_close, MPI_File)
CALL_ON(File_sync, (MPI_File object), (object), MPI_UNDEFINED, 0)
ON_FILE(set_size, (MPI_Offset size), (size), 0)
ON_FILE(preallocate, (MPI_Offset size), (size), 0)
ON_FILE(seek_shared, (MPI_Offset at, int whence), (at, whence), 0)
ON_FILE(set_view, (MPI_Offset at, MPI_Datatype unit, MPI_Datatype layout, const char *format, MPI_Info info),
        (at, unit, layout, format, info), 0)

#define DATA int count, MPI_Datatype type
#define DATA_ARGS buffer, count, type
#define BYTES mpi_bytes(count, type)

#define BOTH_FORMS(name, parameters, arguments) \
    ON_FILE(name, (LIST parameters, MPI_Status *status), (LIST arguments, status), BYTES) \
    ON_FILE(i##name, (LIST parameters, MPI_Request *request), (LIST arguments, request), BYTES)
#define SPLIT(name, pointer, parameters, arguments) \
    ON_FILE(name##_begin, parameters, arguments, BYTES) \
    ON_FILE(name##_end, (pointer buffer, MPI_Status *status), (buffer, status), 0)

#define DIRECTION(verb, pointer) \
    BOTH_FORMS(verb, (pointer buffer, DATA), (DATA_ARGS)) \
    BOTH_FORMS(verb##_all, (pointer buffer, DATA), (DATA_ARGS)) \
    BOTH_FORMS(verb##_shared, (pointer buffer, DATA), (DATA_ARGS)) \
    BOTH_FORMS(verb##_at, (MPI_Offset at, pointer buffer, DATA), (at, DATA_ARGS)) \
    BOTH_FORMS(verb##_at_all, (MPI_Offset at, pointer buffer, DATA), (at, DATA_ARGS)) \
    ON_FILE(verb##_ordered, (pointer buffer, DATA, MPI_Status *status), (DATA_ARGS, status), BYTES) \
    SPLIT(verb##_all, pointer, (pointer buffer, DATA), (DATA_ARGS)) \
    SPLIT(verb##_ordered, pointer, (pointer buffer, DATA), (DATA_ARGS)) \
    SPLIT(verb##_at_all, pointer, (MPI_Offset at, pointer buffer, DATA), (at, DATA_ARGS))

DIRECTION(read, void *)
DIRECTION(write, const void *)
// clang-format on
