/* The kinds of dependence that OpenMP 5.1 added. A comment that ends a construct's line is the
 * tests' name for it. */
#include "cases.h"

int main(void)
{
    static char a, b;
#pragma omp parallel
#pragma omp single
    {
#pragma omp task depend(out : a) /* writer */
        touch();
        for (int i = 0; i < 3; i++) {
#pragma omp task depend(inoutset : a) /* member */
            touch();
        }
#pragma omp task depend(out : b) /* other */
        touch();
#pragma omp task depend(out : omp_all_memory) /* all */
        touch();
#pragma omp task depend(in : a) /* reader */
        touch();
#pragma omp taskwait depend(in : b) nowait
    }
    printf("%d\n", nb_touches);
    return 0;
}
