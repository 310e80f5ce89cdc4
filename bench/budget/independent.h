/* Functions of a few dozen operations, on cells that do not depend on each other. They keep the
 * processor busy, so that every further instruction shows in the time. */
enum { BLOCK = 7, POINTS = 32, WIDTH = 16, PLANE = WIDTH * WIDTH };

static double grid[CELLS];
static double field[CELLS + 3 * PLANE], block[BLOCK][BLOCK], image[CELLS];

__attribute__((constructor, no_instrument_function)) static void fill(void)
{
    for (size_t i = 0; i < sizeof field / sizeof *field; i++)
        field[i] = 1 + 0.001 * (double)(i % 97);
    for (int i = 0; i < BLOCK * BLOCK; i++)
        block[i / BLOCK][i % BLOCK] = 0.01 * i;
}

/* A quadrature of a polynomial. */
FUNCTION void weight(int i)
{
    PARSEC_PROF_FUNCTION();
    double sum = 0;
    for (int point = 0; point < POINTS; point++) {
        double x = field[i + point];
        sum += (0.25 * x + 0.5) * x + 1;
    }
    grid[i] = sum / POINTS;
}

/* A small matrix times a vector. */
FUNCTION void residual(int i)
{
    PARSEC_PROF_FUNCTION();
    double norm = 0;
    for (int row = 0; row < BLOCK; row++) {
        double sum = -grid[i];
        for (int column = 0; column < BLOCK; column++)
            sum += block[row][column] * field[i + column];
        norm += sum * sum;
    }
    image[i] = norm;
}

/* A stencil of 27 points. */
FUNCTION void blend(int i)
{
    PARSEC_PROF_FUNCTION();
    double sum = 0;
    for (int z = 0; z < 3; z++)
        for (int y = 0; y < 3; y++) {
            const double *row = &field[i + z * PLANE + y * WIDTH];
            sum += row[0] + 2 * row[1] + row[2];
        }
    grid[i] = image[i] + sum / 36;
}
