/* IntTuples and layouts for tests: from text, and at random. They live until the round ends. */
#ifndef TESTS_LAYOUTS_H
#define TESTS_LAYOUTS_H

#include "../support/harness.h"

/* The call, which takes no context, succeeds. */
#define ASSERT_OK(function, ...) expect_ok(function(__VA_ARGS__, &last_error), #function)
/* It gives RG_ERROR_VALUE, with each of `words` in the message. */
#define ASSERT_VALUE_ERROR(words, function, ...)                                                   \
    FAILS(RG_ERROR_VALUE, words, function(__VA_ARGS__, &last_error))

/* Flags for a test that needs no context. */
enum { NO_CONTEXT = HOST_ONLY | ONCE };

/* NULL gives NULL. */
rg_tuple *parse_tuple(const char *text);
rg_layout *parse_layout(const char *text, rg_order order);
const char *format_tuple(const rg_tuple *t);
const char *format_layout(const rg_layout *layout);

/* The oracles, which read only the leaves. An index may exceed the size. */
int64_t compute_size(const rg_layout *layout);
int64_t compute_offset(const rg_layout *layout, int64_t index);

rg_order random_order(void);
/* The values in a random nesting. */
rg_tuple random_nesting(int count, const int64_t *values);
/* Up to `leaves` small extents, with strides in [min_stride, 24]. */
rg_layout *random_layout(rg_order order, int leaves, int64_t min_stride);
/* Given extents, and strides that nest in a random order, with gaps if asked. */
rg_layout *random_injective_layout(rg_order order, int leaves, const int64_t *extents, bool gaps);

#endif
