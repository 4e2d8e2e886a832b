/* Shared by the robustness tests. Each test runs in a process of its own, because the library lists
 * the devices once a process, and is killed if it hangs. PoCL is the only driver, behind the layer.
 * A program's argument is a pattern for the tests to run. */
#ifndef RAGGED_TESTS_ROBUST_H
#define RAGGED_TESTS_ROBUST_H

#include <ragged/ragged.h>
#include <ragged/selftest.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* cmocka.h needs setjmp.h and stdarg.h first. */
#include <cmocka.h>

#include "layer/faults.h"

typedef struct isolated_test {
    const char *name;
    void (*run)(void);
    bool needs_opencl; /* skipped where there is no PoCL, or the ICD loader takes no layers */
} isolated_test;

/* clang-format off */
#define ON_HOST(function) {#function, function, false}
#define ON_OPENCL(function) {#function, function, true}
/* clang-format on */

int run_isolated(const isolated_test *tests, size_t count, int argc, char **argv);

#define ISOLATED_MAIN(...)                                                                         \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        static const isolated_test tests[] = {__VA_ARGS__};                                        \
        return run_isolated(tests, sizeof tests / sizeof *tests, argc, argv);                      \
    }

/* Runs `body` in a forked child, and fails if the child does. False when the child has
 * exited with EXIT_SWEEP_DONE. */
enum { EXIT_SWEEP_DONE = 76 };
bool run_in_child(void (*body)(void));

/* Ends the process as failed unless `condition` holds. Unlike cmocka's, it works on any thread. */
#define REQUIRE(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition))                                                                          \
            fail_test(__FILE__, __LINE__, #condition, __VA_ARGS__);                                \
    } while (0)
_Noreturn void fail_test(const char *file, int line, const char *condition, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* The call, less its last argument, succeeds. */
#define REQUIRE_OK(function, ...)                                                                  \
    do {                                                                                           \
        rg_error must_error;                                                                       \
        REQUIRE(function(__VA_ARGS__, &must_error) == RG_OK, "%s", must_error.message);            \
    } while (0)

extern fault_state *driver;

/* The library's allocator, which the linker's --wrap redirects to heap.c. */
typedef struct heap_state {
    long fail_at;       /* this allocation fails, counting from 1 */
    bool is_persistent; /* and so does every later one */
    atomic_long calls, blocks, bytes;
} heap_state;

extern heap_state heap;

/* The last thing that a context made by make_context_options() has logged. */
extern char last_log[2048];

rg_context_options make_context_options(const char *selector, bool strict);
rg_context *open_context(const char *selector, bool strict);

typedef struct self_test_result {
    rg_status status;
    rg_verdict verdict; /* when the status is RG_OK */
    char message[1024]; /* the error, or the verdict's reason */
} self_test_result;

/* The smallest self-test of an operation. A wrong result, a half-updated host tensor or an error
 * with no message ends the test here. */
self_test_result run_self_test(rg_context *ctx, const char *operation, rg_dtype dtype, bool staged);
/* The same on float32, where anything but `verdict` ends the test. */
void expect_verdict(rg_context *ctx, const char *operation, bool staged, rg_verdict verdict);

/* Selects the odd numbers below `n` from host tensors, and checks them. */
enum { LARGE = 1 << 22 }; /* the most it takes, and enough for the host to use threads */
rg_status select_odd(rg_context *ctx, int n, rg_error *err);

#define FOR_EACH_OPERATION(name)                                                                   \
    for (int name##_index = 0; rg_operation_name(name##_index); name##_index++)                    \
        for (const char *name = rg_operation_name(name##_index); name; (name) = NULL)

#endif
