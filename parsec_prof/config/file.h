/* The parameter file: lines of `name = value`, in PaRSEC's syntax and in UTF-8. */
#ifndef PP_CONFIG_FILE_H
#define PP_CONFIG_FILE_H

#include "parsec_prof/config/buffer.h"

/* Visits the settings in order. A line with no `=` after its first word gives no value. */
void pp_file_parse(pp_slice_t text, pp_pair_fn *visit, void *context);

#endif
