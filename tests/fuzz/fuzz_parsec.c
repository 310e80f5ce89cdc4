/* Fuzzes the reader of PaRSEC's format. What follows the word "digraph" is the run's DOT graph. */
#include "tests/fuzz/read_run.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *graph = memmem(data, size, "digraph", strlen("digraph"));
    size_t trace_size = graph ? (size_t)(graph - data) : size;
    memory_file_t trace = memory_file(data, trace_size);
    memory_file_t dot = memory_file(data + trace_size, size - trace_size);
    read_run(trace.path, graph ? dot.path : NULL);
    close(trace.fd);
    close(dot.fd);
    return 0;
}
