/* Functions of a few dozen cycles, whose value depends on the cell before. They wait for divisions,
 * and the processor can count a span meanwhile. */
static double grid[CELLS];

FUNCTION void weight(int i)
{
    PARSEC_PROF_FUNCTION();
    double left = grid[i - 1];
    grid[i] = (1 + grid[i] + 0.001 * (i % 64)) / (2 + left * left);
}

FUNCTION void residual(int i)
{
    PARSEC_PROF_FUNCTION();
    double left = grid[i - 1];
    grid[i] = (left + grid[i]) / (1.5 + 0.25 * left);
}

FUNCTION void blend(int i)
{
    PARSEC_PROF_FUNCTION();
    double left = grid[i - 1];
    grid[i] = (left + 3 * grid[i]) / (3 + left * grid[i]);
}
