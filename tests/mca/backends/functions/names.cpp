/* Exceptions, and names that are part of other names. With an argument it also calls a lambda whose
 * parameter GCC prints by a typedef's name. */
#define APART __attribute__((noinline))

static volatile int sink;

APART void dot()
{
    sink = 1;
}
APART void dot_product()
{
    dot();
}
APART void norm()
{
    sink = 2;
}
APART void norm_never_called()
{
    sink = 3;
}
APART void scale(int)
{
    sink = 4;
}
APART void scale(double)
{
    sink = 5;
}
APART void sign()
{
    sink = 6;
}
APART void cell()
{
    sink = 7;
}
APART void EXCLUDE()
{
    sink = 8;
}

namespace
{
APART void hidden(const char *)
{
    sink = 9;
}
} // namespace

namespace grid
{
template <class T> struct Row {
    APART T at(int) const
    {
        return sink;
    }
    APART T operator[](int) const
    {
        return sink;
    }
    APART T operator*() const
    {
        return sink;
    }
    APART T operator*=(int) const
    {
        return sink;
    }
    APART const Row *operator->() const
    {
        return this;
    }
    APART explicit operator bool() const
    {
        return sink;
    }
};

template <class T> APART T twice(T value)
{
    return 2 * value;
}
} // namespace grid

APART void thrower()
{
    throw 1;
}
APART void middle()
{
    thrower();
}

APART void catcher()
{
    for (int i = 0; i < 3; i++) {
        try {
            middle();
        } catch (int) {
            norm();
        }
    }
}

typedef int cell_index;

int main(int argc, char **)
{
    grid::Row<unsigned long> row;
    sink = row[1] + *row + (row *= 2) + row->at(1) + bool(row) + grid::twice(2);
    dot_product(), scale(1), scale(1.0), sign(), cell(), EXCLUDE(), hidden("");
    catcher();
    if (argc > 1)
        [](cell_index index) { sink = index; }(1);
}
