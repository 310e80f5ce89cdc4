/* The otf2 format in a build without libotf2. */
#include "tools/parsec-prof/export/export.h"

const export_format_t format_otf2 = {
    .name = "otf2",
    .suffixes = {".otf2"},
    .missing = "this build has no libotf2; install version 3 or later, and build again",
};
