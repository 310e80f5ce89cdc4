/* Reads a trace to its end, as a tool would, and checks what the reader promises of any input. */
#ifndef TESTS_FUZZ_READ_RUN_H
#define TESTS_FUZZ_READ_RUN_H

#include "base/containers/map.h"
#include "tests/fuzz/fuzz.h"

#include <parsec_prof/reader.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    int fd;
    char path[32];
} memory_file_t;

/* The caller closes `fd`. */
static inline memory_file_t memory_file(const void *data, size_t size)
{
    memory_file_t file = {.fd = memfd_create("fuzz", 0)};
    REQUIRE(file.fd >= 0 && write(file.fd, data, size) == (ssize_t)size);
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    return file;
}

typedef struct {
    const dbp_run_t *run;
    size_t messages[DBP_LEVEL_FAILURE + 1];
    int64_t rows, last_begin;
} reading_t;

static inline void count_message(dbp_level_t level, const char *text, void *context)
{
    REQUIRE(*text);
    ((reading_t *)context)->messages[level]++;
}

static inline void check_payload(const reading_t *reading, int32_t index, const char *payload)
{
    const dbp_type_t *type = dbp_run_type(reading->run, (size_t)index);
    REQUIRE(type);
    if (payload)
        pp_hash(payload, type->payload_size); /* for ASan */
    for (uint32_t i = 0; payload && i < type->nb_fields; i++) {
        const dbp_field_t *field = &type->fields[i];
        int32_t handle = 0;
        REQUIRE(field->offset + field->size <= type->payload_size);
        if (field->kind == DBP_FIELD_STRING)
            memcpy(&handle, payload + field->offset, sizeof handle);
        REQUIRE(dbp_run_string(reading->run, (size_t)handle));
    }
}

static inline void check_span(reading_t *reading, const dbp_span_t *span)
{
    size_t nb_streams = dbp_run_node(reading->run, 0)->nb_streams;
    REQUIRE(span->row == reading->rows++);
    REQUIRE(reading->last_begin <= span->begin && span->begin <= span->end);
    REQUIRE((size_t)span->stream < nb_streams && (size_t)span->end_stream < nb_streams);
    reading->last_begin = span->begin;
    check_payload(reading, span->type, span->begin_payload);
    check_payload(reading, span->type, span->end_payload);
}

static inline void check_scheduling(const reading_t *reading, const dbp_scheduling_t *interval)
{
    REQUIRE((size_t)interval->stream < dbp_run_node(reading->run, 0)->nb_streams);
    REQUIRE(interval->on_cpu >= 0 && interval->in_queue >= 0);
    REQUIRE(interval->on_cpu + interval->in_queue <= interval->end - interval->begin);
}

static inline void check_item(reading_t *reading, const dbp_item_t *item)
{
    if (item->kind == DBP_ITEM_SCHEDULING)
        check_scheduling(reading, &item->scheduling);
    if (item->kind == DBP_ITEM_SPAN)
        check_span(reading, &item->span);
    if (item->kind == DBP_ITEM_MARK)
        check_payload(reading, item->mark.type, item->mark.payload);
    if (item->kind == DBP_ITEM_ERROR && item->error.payload)
        check_payload(reading, item->error.type, item->error.payload);
    REQUIRE(item->kind != DBP_ITEM_ERROR || strlen(item->error.reason) <= DBP_MAX_REASON);
    REQUIRE(item->kind != DBP_ITEM_GAP || item->gap.begin <= item->gap.end);
    REQUIRE(item->kind != DBP_ITEM_COUNTERS ||
            (uint64_t)item->counters.row < (uint64_t)reading->rows);
    REQUIRE(item->kind != DBP_ITEM_READY || item->ready.task.row < reading->rows);
    REQUIRE(item->kind != DBP_ITEM_LINK ||
            (item->link.from.row < reading->rows && item->link.to.row < reading->rows));
}

/* `graph` may be NULL. A failure or a loss must come with a message. */
static inline void read_run(const char *trace, const char *graph)
{
    reading_t reading = {.last_begin = INT64_MIN};
    dbp_options_t options = {.size = sizeof options,
                             .message = count_message,
                             .context = &reading,
                             .dot = &graph,
                             .nb_dot = graph != NULL};
    dbp_inputs_t *inputs = NULL;
    dbp_run_t *run = NULL;
    const dbp_item_t *item;
    int status = dbp_inputs_find(1, &trace, &options, &inputs);
    if (status == 0)
        status = dbp_run_open(inputs, DBP_ONLY_RUN, &run);
    reading.run = run;
    while (status >= 0 && (status = dbp_run_next(run, &item)) > 0)
        check_item(&reading, item);
    REQUIRE((status < 0) == (reading.messages[DBP_LEVEL_FAILURE] > 0));
    REQUIRE(status < 0 || dbp_run_is_whole(run) == !reading.messages[DBP_LEVEL_PROBLEM]);
    dbp_run_close(run);
    dbp_inputs_free(inputs);
}

#endif
