/* What PaRSEC's names say about its types and streams. */
#ifndef DBP_ROLES_H
#define DBP_ROLES_H

#include <parsec_prof/stream.h>
#include <parsec_prof/type.h>

/* `fields` is the type's field string. */
parsec_prof_role_t dbp_parsec_type_role(const char *name, const char *fields);

parsec_prof_stream_role_t dbp_parsec_stream_role(const char *description);

#endif
