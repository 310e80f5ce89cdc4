/* Follows this program's own tail calls of the C library. It is compiled with -O2. */
#include "base/symbols/calls.h"
#include "base/symbols/objects.h"

#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

#define APART __attribute__((noinline)) static

static volatile int counter;
static uintptr_t caller;

APART int ends_in_getpid(void)
{
    counter += 1;
    return getpid();
}

APART int ends_in_either(void)
{
    caller = (uintptr_t)__builtin_return_address(0);
    return counter < 0 ? getppid() : ends_in_getpid();
}

static uintptr_t function_of(point_t point)
{
    object_t object;
    uintptr_t start, end;
    assert_true(object_find((const void *)point.address, &object));
    assert_true(object_function_extent(&object, point.address - 1, &start, &end));
    return start;
}

static void test_a_return_address_leads_to_the_jump_to_each_callee(void **state)
{
    (void)state;
    counter = ends_in_either() > 0;
    calls_t direct = calls_find(caller, false, "getppid");
    calls_t further = calls_find(caller, false, "fork GETPID");
    assert_int_equal(direct.count + further.count, 2);
    assert_int_equal(function_of(direct.points[0]), (uintptr_t)ends_in_either);
    assert_int_equal(function_of(further.points[0]), (uintptr_t)ends_in_getpid);
}

static void test_all_the_jumps_that_match_are_found(void **state)
{
    (void)state;
    calls_t calls = calls_find((uintptr_t)ends_in_either, true, "get*id");
    assert_int_equal(calls.count, 2);
    assert_int_equal(calls.function, (uintptr_t)ends_in_either);
}

static void test_the_address_stands_for_a_call_that_is_not_found(void **state)
{
    (void)state;
    const uintptr_t addresses[] = {(uintptr_t)ends_in_either, (uintptr_t)&counter, 1};
    for (size_t i = 0; i < 2 * sizeof addresses / sizeof *addresses; i++) {
        calls_t calls = calls_find(addresses[i / 2], i % 2, "fork");
        assert_int_equal(calls.count, 1);
        assert_int_equal(calls.points[0].address, addresses[i / 2]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_return_address_leads_to_the_jump_to_each_callee),
        cmocka_unit_test(test_all_the_jumps_that_match_are_found),
        cmocka_unit_test(test_the_address_stands_for_a_call_that_is_not_found)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
