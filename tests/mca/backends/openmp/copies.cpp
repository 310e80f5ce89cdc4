// Tasks whose data have constructors, need alignment or are large. It prints the sum of what the
// tasks saw, and how many objects are still alive.
#include <atomic>
#include <cstdint>
#include <cstdio>

static std::atomic<long> alive, sum;

struct alignas(128) Counted {
    const Counted *self = this;
    long value = 1;
    Counted()
    {
        alive++;
    }
    Counted(const Counted &other) : value(other.value)
    {
        alive++;
    }
    ~Counted()
    {
        alive--;
    }
    long read() const
    {
        return self == this ? value : 0;
    }
};

struct Large {
    long values[4000];
};

int main()
{
#pragma omp parallel
#pragma omp single
    {
        Counted counted;
        Large large{};
        large.values[3999] = 1000;
        for (int i = 0; i < 10; i++) {
#pragma omp task firstprivate(counted) if (i % 2) /* constructed */
            sum += counted.read();
#pragma omp task firstprivate(large) if (i % 2) /* large */
            sum += large.values[3999];
        }
#pragma omp taskloop firstprivate(counted) num_tasks(5) /* looped */
        for (int i = 0; i < 20; i++)
            sum += counted.read();
    }
    std::printf("%ld %ld\n", sum.load(), alive.load());
}
