/* Names places in the program's code, as "function (file.c:12)". Code without debug information is
 * named "function (program+0x1234)". Any thread may call these functions, and they keep errno. */
#ifndef PP_BACKENDS_COMMON_CALL_SITES_H
#define PP_BACKENDS_COMMON_CALL_SITES_H

#include <parsec_prof/record.h>
#include <parsec_prof/type.h>
#include <stdbool.h>

/* The value of a `site` field for the call of `callee` that returns to `back`. The callee is needed
 * to follow tail calls: see calls_find(). It must be a constant, since its address is part of the
 * cache's key. Only the first call for a site is slow, and it records a naming span, so call it
 * before beginning the call's own span. The result is 0 if `back` is in no object's code. */
parsec_prof_string_t pp_call_site(const void *back, const char *callee);

/* The same for a call that ends `function`, and so returns to whoever called that. */
parsec_prof_string_t pp_tail_call_site(const void *function, const char *callee);

/* Reads the debug information around an address now, so that its first site is named sooner. */
void pp_call_sites_prepare(const void *address);

/* Has the sites whose code is gone named anew, should other code take their addresses. */
void pp_call_sites_forget_unloaded(void);

enum { PP_PLACE_SIZE = 448 };

/* Writes the same text without a cache or a span. If `callee` is NULL, the address is the entry of
 * a function, such as a construct's outlined body. False if it is in no object's code. */
bool pp_place_name(const void *address, const char *callee, char name[PP_PLACE_SIZE]);

/* Begins a span of `parsec_prof naming`, which the caller ends with parsec_prof_end(). */
parsec_prof_span_t pp_naming_begin(void);

#endif
