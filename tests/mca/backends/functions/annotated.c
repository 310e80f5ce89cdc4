/* Has both regions and instrumented functions, and takes the address of a library's function. */
#include <parsec_prof.h>

void plugin(void);

int main(void)
{
    void (*volatile call)(void) = plugin;
    PARSEC_PROF_REGION("scope");
    parsec_prof_region_begin("named");
    call();
    parsec_prof_region_end("named");
    return 0;
}
