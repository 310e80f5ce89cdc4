/* Appends blocks to the .prof file. One thread at a time uses it. */
#ifndef PP_WRITER_OUTPUT_H
#define PP_WRITER_OUTPUT_H

#include "parsec_prof/format/block.h"
#include "parsec_prof/writer/claim.h"
#include "parsec_prof/writer/fault.h"
#include "parsec_prof/writer/room.h"

typedef struct {
    const pp_config_t *config;
    const char *run;
    pp_fault_t *fault;
    pp_handle_t file;
    pp_preamble_t preamble;
    bool is_noted; /* the file has the preamble as it now is; that write can fail too */
    uint64_t size, blocks;
    pp_room_t room;
    bool is_full;          /* the last events were refused for want of room */
    bool is_deleted;       /* and could not be made again so far */
    uint64_t next_restore; /* the monotonic time of the next try */
    pp_claim_t claim;
    char path[PP_TRACE_PATH_SIZE]; /* at the start */
} pp_output_t;

/* False after a fault, and then there is nothing to close. After true, release the claim. The other
 * arguments must last as long as the output. */
bool pp_output_open(pp_output_t *output, const pp_config_t *config, const char *run,
                    pp_fault_t *fault);
/* Before the last blocks, on a thread of the host. */
void pp_output_prepare_end(pp_output_t *output);
/* After them: waits until the disk has the file. If it fails, the preamble says so. */
void pp_output_sync(pp_output_t *output, uint64_t dropped);
void pp_output_close(pp_output_t *output);

/* Writes a block whole, or not at all. It sets the header's sequence. */
bool pp_output_block(pp_output_t *output, pp_block_t *block, const uint8_t *body);

/* Removes the last block, which starts at `offset`. False, with nothing done, if the file has lost
 * its name or has been changed. */
bool pp_output_take_back(pp_output_t *output, uint64_t offset);

/* If a write has ever failed, says in the preamble what that has cost. */
void pp_output_note(pp_output_t *output, uint64_t dropped, bool closed);

/* Says in the preamble that the run is alive, `age` nanoseconds after its start. */
void pp_output_heartbeat(pp_output_t *output, uint64_t age);

#endif
