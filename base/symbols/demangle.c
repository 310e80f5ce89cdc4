/* Borrows the C++ library's demangler, which C programs load only when they meet a C++ symbol. */
#include "base/symbols/demangle.h"

#include "base/containers/map.h"
#include "base/threads/atomic.h"

#include <dlfcn.h>
#include <parsec_prof/type.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef char *demangler_t(const char *symbol, char *buffer, size_t *size, int *status);

extern demangler_t __cxa_demangle __attribute__((weak, visibility("default")));

static demangler_t *find_demangler(void)
{
    static demangler_t *loaded;
    demangler_t *demangler = __cxa_demangle ? __cxa_demangle : pp_load_acquire(&loaded);
    if (demangler)
        return demangler;
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);
    demangler = library ? (demangler_t *)dlsym(library, "__cxa_demangle") : NULL;
    pp_store_release(&loaded, demangler); /* with the library that it is in */
    return demangler;
}

char *pp_demangle(const char *symbol)
{
    int status;
    demangler_t *demangler = strncmp(symbol, "_Z", 2) == 0 ? find_demangler() : NULL;
    return demangler ? demangler(symbol, NULL, NULL, &status) : NULL;
}

void pp_shorten_name(char *name)
{
    enum { ENDING = sizeof "...#12345678" };
    if (strlen(name) <= PARSEC_PROF_MAX_NAME)
        return;
    uint32_t hash = (uint32_t)pp_hash(name, strlen(name));
    snprintf(name + PARSEC_PROF_MAX_NAME + 1 - ENDING, ENDING, "...#%08x", (unsigned)hash);
}

char *pp_function_name(const char *symbol)
{
    char *stem = strndup(symbol, *symbol ? 1 + strcspn(symbol + 1, ".@") : 0);
    char *name = stem ? pp_demangle(stem) : NULL;
    if (name)
        free(stem);
    else
        name = stem;
    if (name)
        pp_shorten_name(name);
    return name;
}
