/* libparsec_prof_stub: the idle functions as real symbols, and the variables that stay 0. */
#include <parsec_prof/idle.h>
#include <parsec_prof/module.h>
#include <parsec_prof/region.h>

int parsec_prof_on, parsec_prof_regions_on;
uint64_t parsec_prof_pins_hooks;
__thread parsec_prof_scope_tally_t *parsec_prof_scope_tallies;

int parsec_prof_pins_list(parsec_prof_module_visitor_fn *visit, void *context)
{
    (void)visit, (void)context;
    return 0;
}
