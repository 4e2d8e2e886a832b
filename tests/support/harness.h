/* Runs each test, for many seeded rounds, on every back end: the host at each instruction set with
 * one thread and several, and each working OpenCL device, strictly, with CPU and GPU kernels, with
 * staged and with device tensors.
 *
 * A round hands arrays to the library through make_input(), make_output() and make_in_place(), lets
 * a naive oracle update the arrays themselves, and calls verify_tensors(), which asserts that every
 * tensor now equals its array and that its guard bytes are unchanged:
 *
 *     array *x = random_array(random_type(), random_shape(2, 1000));
 *     const array *value = random_fill_value(x->type);
 *     RUN(rg_fill, make_output(x), to_scalar(value));
 *     fill_array(x, value);
 *     verify_tensors();
 *
 * A program's argument is a pattern for the tests to run, such as 'topk*gpu kernels*'.
 *
 *   RAGGED_DEVICE, RAGGED_KERNELS, RAGGED_ISA   keep only the back ends that they name
 *   RAGGED_TEST_SMALL=1       small sizes and few rounds, for simulators and emulators
 *   RAGGED_TEST_ALL_TYPES=1   devices run every type, as the host does, and not a sample
 *   RAGGED_TEST_HUGE=1        also the tests past 2^31 elements, which need about 7 GB
 *   RAGGED_TEST_ROUNDS=N      N times as many rounds
 *   RAGGED_TEST_SEED=N        other inputs
 */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include <inttypes.h>
#include <math.h>
#include <ragged/ragged.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* cmocka.h needs setjmp.h and stdarg.h first. */
#include <cmocka.h>

#include "generate.h"
#include "large.h"
#include "oracles.h"

typedef enum placement {
    ON_HOST,   /* a host context */
    STAGED,    /* a device context, given host tensors */
    ON_DEVICE, /* a device context, given its own tensors and sometimes host ones too */
} placement;

typedef struct backend {
    char name[128];
    char selector[32];
    rg_context_options options;
    placement placement;
    rg_context *ctx;
} backend;

/* What the running test runs on. */
extern const backend *current;
extern rg_context *ctx;
extern rg_error last_error;

enum test_flags {
    HOST_ONLY = 1,
    DEVICE_ONLY = 2,
    DEVICE_TENSORS_ONLY = 4,
    ONCE = 8,           /* on the first back end that the other flags allow */
    DEFAULT_TASKS = 16, /* not on back ends that set task_bytes */
    NO_KERNELS = 32,    /* need not launch anything on `ctx` */
    DENSE = 64,         /* tensors are contiguous, aligned, and never a mixture */
    LARGE = 128,        /* skipped under RAGGED_TEST_SMALL */
    HUGE_OPT_IN = 256,  /* skipped without RAGGED_TEST_HUGE */
    GPU_KERNELS_ONLY = 512,
    /* For tests of large outputs; see large.h. */
    STREAMED = LARGE | DEFAULT_TASKS,
    /* For tests that use EXPECT_LAUNCHES. */
    COUNTS_LAUNCHES = GPU_KERNELS_ONLY | DEVICE_TENSORS_ONLY | DENSE,
};

typedef struct test {
    const char *name;
    void (*round)(void);
    int rounds; /* on the host; devices run a quarter of them */
    int flags;
} test;

/* clang-format off */
#define TEST(function, rounds, flags) {#function, function, rounds, flags}
/* clang-format on */

int run_tests_on_backends(const test *tests, int count, int argc, char **argv);

#define TEST_MAIN(...)                                                                             \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        static const test tests[] = {__VA_ARGS__};                                                 \
        return run_tests_on_backends(tests, COUNT_OF(tests), argc, argv);                          \
    }

/* Whether an environment variable is set to a number other than 0. */
bool is_enabled(const char *variable);

/* A tensor with the array's present contents, in the back end's memory, with random strides
 * and a random offset. NULL gives NULL. */
const rg_tensor *make_input(const array *a);
const rg_tensor *make_output(const array *a);
/* An output that a failed call must leave as it was. */
const rg_tensor *make_in_place(const array *a);
/* The same, in host memory on every back end. */
const rg_tensor *make_host_output(const array *a);
/* An input with these int64 values, in any integer type that holds them. */
const rg_tensor *make_integer_input(const array *ints);

/* Outputs that hold arbitrary bytes now, and must hold `expected` when the round is verified. */
const rg_tensor *expect_output(const array *expected);
/* With spare rows, which must stay untouched. */
const rg_tensor *expect_rows(const array *expected);
/* In int32 or int64, with spare entries, which must repeat the last. */
const rg_tensor *expect_offsets(const array *expected);
const rg_tensor *expect_count(int64_t expected);
/* int64 values as int32 or int64. */
array *to_random_index_type(const array *expected);
/* For results that a caller may leave out. */
#define MAYBE(tensor) (one_in(6) ? NULL : (tensor))

/* A mask state and a context that last until the round ends. */
rg_mask_state *create_mask_state(const rg_tensor *mask);
rg_context *create_context(rg_context_options options);

/* What a tensor from the calls above holds now. */
array *read_tensor(const rg_tensor *t);
/* Waits, then compares every tensor of the round with its array. */
void verify_tensors(void);

/* The call succeeds. RG_ERROR_UNSUPPORTED from a device skips the round. */
#define RUN(function, ...) expect_ok(function(ctx, __VA_ARGS__, &last_error), #function)
void expect_ok(rg_status status, const char *call);

/* The call fails with `status`, at once or, with device tensors, at the next wait. The message has
 * each of the space-separated `words`; nothing but plain outputs has changed; and the context
 * works again. Tensors made for the call are not verified again. */
#define REJECTED(status, words, function, ...)                                                     \
    expect_rejection(function(ctx, __VA_ARGS__, &last_error), status, words, #function, __LINE__)
void expect_rejection(rg_status actual, rg_status status, const char *words, const char *call,
                      int line);
/* The same assertions on status and message alone, for calls that take no context. */
#define FAILS(status, words, call) expect_error(call, status, words, #call, __LINE__)
void expect_error(rg_status actual, rg_status status, const char *words, const char *call,
                  int line);

/* The call enqueues from 1 to `max_launches` kernels and blocks exactly `wait_count` times. It runs
 * twice, because the first run builds and validates kernels. Uploads by the arguments' own
 * make_input() calls are not counted, and the round's tensors are not compared. The test needs the
 * flag COUNTS_LAUNCHES, and is skipped where work-groups are smaller than 256. */
#define EXPECT_LAUNCHES(max_launches, wait_count, function, ...)                                   \
    do {                                                                                           \
        RUN(function, __VA_ARGS__);                                                                \
        start_launch_count();                                                                      \
        RUN(function, __VA_ARGS__);                                                                \
        expect_launch_count(max_launches, wait_count, #function, __LINE__);                        \
    } while (0)
void start_launch_count(void);
void expect_launch_count(int64_t max_launches, int64_t wait_count, const char *call, int line);
/* Excludes from the count whatever `ctx` has done since its statistics were `before`. */
void exclude_from_launch_count(rg_stats before);

/* The runner's interface to the tensors of a round. */
void start_views(bool dense);
void verify_views(bool after_failure);
bool has_unverified_views(void);
void skip_view_verification(void);
void print_views(void);
void release_views(void);

#endif
