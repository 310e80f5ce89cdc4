/* Appends blocks to the .prof file. One thread at a time uses it. */
#ifndef PP_WRITER_OUTPUT_H
#define PP_WRITER_OUTPUT_H

#include "parsec_prof/format/block.h"
#include "parsec_prof/writer/claim.h"
#include "parsec_prof/writer/fault.h"

typedef struct {
    pp_fault_t *fault;
    pp_handle_t file;
    pp_preamble_t preamble;
    bool is_noted; /* the file has the preamble as it now is; that write can fail too */
    uint64_t size, blocks;
    pp_claim_t claim;
    char path[PP_TRACE_PATH_SIZE]; /* at the start */
} pp_output_t;

/* False after a fault, and then there is nothing to close. After true, release the claim. */
bool pp_output_open(pp_output_t *output, const pp_config_t *config, const char *run,
                    pp_fault_t *fault);
void pp_output_close(pp_output_t *output);

/* Writes a block whole, or not at all. It sets the header's sequence. */
bool pp_output_block(pp_output_t *output, pp_block_t *block, const uint8_t *body);

/* If a write has ever failed, says in the preamble what that has cost. */
void pp_output_note(pp_output_t *output, uint64_t dropped, bool closed);

/* Says in the preamble that the run is alive, `age` nanoseconds after its start. */
void pp_output_heartbeat(pp_output_t *output, uint64_t age);

#endif
