/* Writes JSON. Any bytes are safe as text: what is not UTF-8 becomes U+FFFD, and control characters
 * and those that mean something in HTML are escaped, so the output can sit in a script element. */
#ifndef PP_TOOLS_TABLES_JSON_H
#define PP_TOOLS_TABLES_JSON_H

#include "tools/tables/table.h"

/* Start with `{.out = file}`. Write errors are left in the file for the caller to check. */
typedef struct json {
    FILE *out;
    int indent_levels; /* members down to this depth get lines of their own */
    int depth;
    bool has_member;
} json_t;

/* `key` names the value within an object, and is NULL elsewhere. `bracket` is one of {}[]. */
void json_open(json_t *json, const char *key, char bracket);
void json_close(json_t *json, char bracket);
void json_bool(json_t *json, const char *key, bool value);

/* What is absent, a NULL string and a real that is not finite give null. */
void json_value(json_t *json, const char *key, const value_t *value);
#define json_put(json, key, any) json_value((json), (key), (const value_t[]){VALUE(any)})

/* Writes a document as one object, with each list cut to `max_rows`. */
void json_write_document(const document_t *document, size_t max_rows, FILE *out);

/* One string with its quotes, for a caller that writes the rest by itself. */
void json_quote(FILE *out, const char *text, size_t length);

#endif
