/* Frames and writes blocks. */
#include "parsec_prof/writer/output.h"

#include "base/threads/atomic.h"
#include "base/threads/clock.h"
#include "base/threads/thread.h"

#include <stdio.h>
#include <unistd.h>

/* Events leave this much room, or an eighth of a small limit, for the blocks that end a trace. */
enum { CLOSING_ROOM = 64 << 10 };

static int copy_to_new_file(pp_output_t *output)
{
    pp_handle_t copy;
    int error = pp_location_reacquire(&output->location, output->config, output->run, &copy);
    if (error)
        return error;
    bool had_thread = output->file.has_thread;
    if (had_thread)
        pp_handle_start_thread(&copy);
    if ((error = pp_handle_copy(&output->file, &copy, output->size)) != 0)
        unlink(copy.path.text);
    pp_handle_stop_thread(&copy); /* the handle is about to move */
    pp_name_unlock(&output->location.lock);
    pp_handle_close(error ? &copy : &output->file);
    if (!error)
        output->file = copy;
    else /* nor will a later try succeed, so the disk gets its room back */
        pp_handle_close(&output->file);
    if (had_thread)
        pp_handle_start_thread(&output->file);
    return error;
}

/* Makes a trace again that has been deleted, as by a program that clears its folder. */
static bool restore(pp_output_t *output)
{
    uint64_t now = pp_monotonic();
    if (!output->file.is_open || now < output->next_restore)
        return false;
    output->next_restore = now + PP_SECOND;
    int error = pp_room_disk_has(&output->room, output->size) ? copy_to_new_file(output) : ENOSPC;
    if (error == ENOSPC)
        pp_handle_close(&output->file);
    output->is_deleted = error != 0;
    if (error) {
        pp_fault(output->fault, error,
                 "%s was deleted while it was being written, and cannot be made again: %m; its "
                 "events are dropped and counted while this lasts",
                 output->path);
        return false;
    }
    output->next_restore = 0;
    parsec_prof_warn("%s was deleted while it was being written, and has been made again",
                     output->file.path.text);
    return true;
}

static int write_at(pp_output_t *output, uint64_t offset, struct iovec head, struct iovec body)
{
    int count = body.iov_len > 0 ? 2 : 1;
    int error = output->is_deleted
                    ? ENOENT
                    : pp_handle_write(&output->file, (struct iovec[]){head, body}, count, offset);
    if (error == ENOENT && restore(output))
        error = pp_handle_write(&output->file, (struct iovec[]){head, body}, count, offset);
    return error;
}

static int write_preamble(pp_output_t *output)
{
    uint8_t bytes[PP_PREAMBLE_SIZE];
    pp_preamble_encode(&output->preamble, bytes);
    return write_at(output, 0, (struct iovec){bytes, sizeof bytes}, (struct iovec){0});
}

bool pp_output_open(pp_output_t *output, const pp_config_t *config, const char *run,
                    pp_fault_t *fault)
{
    *output = (pp_output_t){.config = config,
                            .run = run,
                            .fault = fault,
                            .preamble = {.version = PP_FORMAT_VERSION, .nonce = config->nonce}};
    pp_location_t *location = &output->location;
    int error = pp_location_acquire(location, config, run, &output->file);
    snprintf(output->path, sizeof output->path, "%.*s", (int)sizeof output->path - 1,
             pp_run_file_path(location->base, &location->name).text);
    if (error) {
        pp_fault(fault, error, "cannot create %s: %m; nothing is recorded (see profile_filename)",
                 output->path);
        return false;
    }
    pp_room_open(&output->room, config->max_size, output->path, pp_room_sharers(config));
    pp_room_add(&output->room, PP_PREAMBLE_SIZE);
    /* On a disk that is nearly full, this takes the trace's first page before the .live file can.
     * If it fails, the first block brings the preamble along. */
    if (write_preamble(output) == 0)
        output->size = PP_PREAMBLE_SIZE;
    return true;
}

static void fail(pp_output_t *output, int error)
{
    output->preamble.error = error;
    if (!output->is_deleted)
        pp_fault(output->fault, error,
                 "cannot write %s: %m; events are dropped and counted while this lasts",
                 output->path);
}

/* The identity always fits, so that the trace can at least say what it lacks. Once events have been
 * refused, smaller blocks do not fill up the rest: the trace ends where the room did. */
static bool take_room(pp_output_t *output, const pp_block_t *block, size_t bytes)
{
    pp_room_t *room = &output->room;
    uint64_t limit = pp_room_limit(room),
             spare = limit / 8 < CLOSING_ROOM ? limit / 8 : CLOSING_ROOM;
    if (output->blocks == 0) {
        pp_room_add(room, bytes);
        return true;
    }
    if (block->kind != PP_BLOCK_EVENTS)
        spare = 0;
    else if (output->is_full)
        spare += limit / 4;
    bool fits = pp_room_take(room, bytes, spare);
    if (block->kind == PP_BLOCK_EVENTS)
        pp_store_relaxed(&output->is_full, !fits);
    if (fits)
        return true;
    output->preamble.error = pp_room_error(room) | PP_ERROR_AT_LIMIT;
    pp_fault(output->fault, pp_room_error(room),
             "cannot write more to %s: %m, %s; further events are dropped and counted",
             output->path,
             room->is_auto ? "but for the room that is left to the program (see profile_max_size)"
                           : "as it has reached profile_max_size");
    return false;
}

void pp_output_sync(pp_output_t *output, uint64_t dropped)
{
    int error = output->is_deleted ? 0 : pp_handle_sync(&output->file);
    if (error == ENOENT)
        error = restore(output) ? pp_handle_sync(&output->file) : 0;
    if (!error)
        return;
    pp_fault(output->fault, error, "cannot get %s onto the disk: %m; parts of it may be lost",
             output->path);
    output->preamble.error = error;
    pp_output_note(output, dropped, true);
}

void pp_output_close(pp_output_t *output)
{
    int error = pp_handle_close(&output->file); /* where NFS reports failed writes */
    if (error)
        pp_fault(output->fault, error, "cannot close %s: %m; its end may be missing", output->path);
}

bool pp_output_block(pp_output_t *output, pp_block_t *block, const uint8_t *body)
{
    block->sequence = output->blocks;
    uint8_t frame[PP_PREAMBLE_SIZE + PP_BLOCK_HEADER_SIZE];
    size_t frame_size = output->size == 0 ? PP_PREAMBLE_SIZE : 0;
    if (frame_size > 0)
        pp_preamble_encode(&output->preamble, frame);
    pp_block_encode(block, body, frame + frame_size);
    frame_size += PP_BLOCK_HEADER_SIZE;

    size_t bytes = frame_size + block->stored_size;
    if (!take_room(output, block, bytes))
        return false;
    int error = write_at(output, output->size, (struct iovec){frame, frame_size},
                         (struct iovec){(void *)body, block->stored_size});
    if (error) {
        pp_room_give_back(&output->room, bytes);
        pp_handle_shorten(&output->file, output->size);
        fail(output, error);
        return false;
    }
    pp_store_relaxed(&output->size, output->size + bytes);
    output->blocks++;
    return true;
}

bool pp_output_take_back(pp_output_t *output, uint64_t offset)
{
    struct stat status;
    if (!pp_handle_locate(&output->file) || stat(output->file.path.text, &status) != 0 ||
        (uint64_t)status.st_size != output->size || pp_handle_shorten(&output->file, offset) != 0)
        return false;
    pp_room_give_back(&output->room, output->size - offset);
    pp_store_relaxed(&output->size, offset);
    output->blocks--;
    return true;
}

void pp_output_note(pp_output_t *output, uint64_t dropped, bool closed)
{
    if (!output->preamble.error ||
        (output->is_noted && dropped == output->preamble.dropped && !closed))
        return;
    output->preamble.dropped = dropped;
    output->preamble.closed = closed;
    output->is_noted = output->size > 0 && write_preamble(output) == 0;
}

void pp_output_heartbeat(pp_output_t *output, uint64_t age)
{
    enum { PERIOD = 4 }; /* in units of PP_ALIVE_UNIT */
    if (output->size == 0 || age / PP_ALIVE_UNIT < output->preamble.alive + PERIOD)
        return;
    output->preamble.alive = age / PP_ALIVE_UNIT;
    write_preamble(output); /* no event is lost if this fails */
}
