/* Names a function, and defines its region. */
#ifndef PP_FUNCTIONS_NAMES_H
#define PP_FUNCTIONS_NAMES_H

/* The region, FUNCTION_IGNORED, or FUNCTION_NEW if this is no time to define one. It is slow. */
int names_define(const void *function);

#endif
