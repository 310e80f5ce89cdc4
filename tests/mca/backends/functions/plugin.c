/* A library whose static function is called INNER. Its copies have the same layout. */
#ifndef INNER
#define INNER inner
#endif

void plugin(void);

static volatile int sink;

__attribute__((noinline)) static void INNER(void)
{
    sink = 1;
}

void plugin(void)
{
    INNER();
}
