/* Borrows the C++ library's demangler, which C programs load only when they meet a C++ symbol. */
#include "base/symbols/demangle.h"

#include "base/containers/map.h"
#include "base/symbols/objects.h"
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

static bool has_demangler(const object_t *object, void *found)
{
    return (*(demangler_t **)found = (demangler_t *)object_function(object, "__cxa_demangle"));
}

static demangler_t *find_loaded_demangler(void)
{
    demangler_t *demangler = __cxa_demangle;
    if (!demangler)
        objects_visit(has_demangler, &demangler);
    return demangler;
}

static char *demangle(const char *symbol, demangler_t *(*find)(void))
{
    int status;
    demangler_t *demangler = strncmp(symbol, "_Z", 2) == 0 ? find() : NULL;
    return demangler ? demangler(symbol, NULL, NULL, &status) : NULL;
}

char *pp_demangle(const char *symbol)
{
    return demangle(symbol, find_demangler);
}

char *pp_demangle_without_loading(const char *symbol)
{
    return demangle(symbol, find_loaded_demangler);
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
