/* Frames and writes blocks. */
#include "parsec_prof/writer/output.h"

#include "parsec_prof/util/atomic.h"

#include <stdio.h>
#include <unistd.h>

static int write_preamble(const pp_output_t *output)
{
    uint8_t bytes[PP_PREAMBLE_SIZE];
    pp_preamble_encode(&output->preamble, bytes);
    return pp_handle_write(&output->file, &(struct iovec){bytes, sizeof bytes}, 1, 0);
}

bool pp_output_open(pp_output_t *output, const pp_config_t *config, const char *run,
                    pp_fault_t *fault)
{
    *output = (pp_output_t){.fault = fault,
                            .file.fd = -1,
                            .preamble = {.version = PP_FORMAT_VERSION, .nonce = config->nonce}};
    pp_claim_t *claim = &output->claim;
    int error = pp_claim(claim, config, run, &output->file);
    snprintf(output->path, sizeof output->path, "%.*s", (int)sizeof output->path - 1,
             pp_run_file_path(claim->base, &claim->name).text);
    if (error) {
        pp_fault(fault, error, "cannot create %s: %m; nothing is recorded (see profile_filename)",
                 output->path);
        return false;
    }
    /* On a disk that is nearly full, this takes the trace's first page before the .live file can.
     * If it fails, the first block brings the preamble along. */
    if (write_preamble(output) == 0)
        output->size = PP_PREAMBLE_SIZE;
    return true;
}

static void fail(pp_output_t *output, int error)
{
    output->preamble.error = error;
    pp_fault(output->fault, error,
             "cannot write %s: %m; events are dropped and counted while this lasts", output->path);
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

    struct iovec parts[] = {{frame, frame_size}, {(void *)body, block->stored_size}};
    int error = pp_handle_write(&output->file, parts, 2, output->size);
    if (error) {
        pp_handle_shorten(&output->file, output->size);
        fail(output, error);
        return false;
    }
    pp_poke(&output->size, output->size + frame_size + block->stored_size);
    output->blocks++;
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
