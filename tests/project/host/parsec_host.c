/* Writes parsec-0.prof through PaRSEC's interface. */
#include <parsec/profiling.h>

int main(void)
{
    return parsec_profiling_init(0) || parsec_profiling_dbp_start("parsec", "label") ||
           parsec_profiling_fini();
}
