/* Gets a new trace its file: one that no other process writes, among those of its own run, and at
 * no earlier trace's cost. folder/listing.h says how the files are named. */
#ifndef PP_WRITER_CLAIM_H
#define PP_WRITER_CLAIM_H

#include "base/files/handle.h"
#include "parsec_prof/config/config.h"
#include "parsec_prof/folder/folder.h"

/* Leaves room for the suffix of a .live file. */
enum { PP_TRACE_PATH_SIZE = PATH_MAX - 64 };

typedef struct {
    char base[PATH_MAX]; /* FOLDER/NAME in full, which a later chdir() cannot spoil */
    pp_run_file_t name;
    uint64_t tree_id; /* the configuration's, or that of a traced ancestor */
    pp_name_lock_t lock;
} pp_claim_t;

/* Opens an empty file, and locks it for as long as it is open. `run` is the run's name in the
 * trace. Returns 0 or an errno value. After 0, no other process can move or judge the file until
 * pp_claim_release(), by when it should have its identity. */
int pp_claim(pp_claim_t *claim, const pp_config_t *config, const char *run, pp_handle_t *file);
void pp_claim_release(pp_claim_t *claim);

/* The same for a trace that has been deleted. It moves no other run aside. */
int pp_claim_again(pp_claim_t *claim, const pp_config_t *config, const char *run,
                   pp_handle_t *file);

/* A pp_find_fn for the file of a claim, which a later run may have renamed. With a copy of the
 * claim whose name `is_live`, it finds the .live file beside it. */
bool pp_claim_find(const void *claim, const pp_handle_t *file, pp_path_t *path);

#endif
