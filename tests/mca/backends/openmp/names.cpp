/* Tasks in C++ functions whose names are harder to find. */
static volatile int sink;

namespace space
{
struct solver {
    void inside()
    {
#pragma omp task /* inside */
        sink = 1;
    }
    void outside();
};

void solver::outside()
{
    auto helper = [] { sink = 2; };
#pragma omp task /* outside */
    helper();
}

template <typename T> void generic(T value)
{
#pragma omp task /* generic */
    sink = (int)value;
}
} // namespace space

int main()
{
    space::solver solver;
    solver.inside();
    solver.outside();
    space::generic(3);
}
