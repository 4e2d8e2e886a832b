/* Worker threads compute in the calling thread's floating-point environment. */
#include "support/harness.h"

#include <fenv.h>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

static bool enable_flush_to_zero(void)
{
#if defined(__SSE__)
    _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON);
    return true;
#elif defined(__aarch64__)
    uint64_t fpcr;
    __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
    __asm__ volatile("msr fpcr, %0" : : "r"(fpcr | 1U << 24));
    return true;
#else
    return false;
#endif
}

/* The workers are created in the first call, and must follow each later change of mode. */
static void test_workers_follow_flush_to_zero(void)
{
    const int64_t row_count = 1 << 18;
    uint32_t *values = allocate_scratch(2 * row_count * 4), *sums = allocate_scratch(row_count * 4);
    int32_t *offsets = allocate_scratch((row_count + 1) * 4);
    for (int32_t i = 0; i < row_count; i++) {
        values[2 * i] = values[2 * i + 1] = 100; /* the bits of a subnormal float */
        offsets[i + 1] = 2 * i + 2;
    }
    const rg_tensor out = rg_vector(sums, RG_FLOAT32, row_count);
    const rg_tensor x = rg_vector(values, RG_FLOAT32, 2 * row_count);
    const rg_tensor segments = rg_vector(offsets, RG_INT32, row_count + 1);
    rg_context_options options = RG_CONTEXT_DEFAULTS;
    options.selector = "host";
    options.threads = 4;
    rg_context *threaded = create_context(options);
    for (int iteration = 0; iteration < 8; iteration++) {
        fenv_t saved;
        fegetenv(&saved);
        const bool flushes = iteration % 2 && enable_flush_to_zero();
        const rg_status status =
            rg_segment_reduce(threaded, &out, &x, &segments, RG_REDUCE_SUM, rg_int(0), &last_error);
        fesetenv(&saved);
        assert_int_equal(status, RG_OK);
        int64_t mismatch_count = 0;
        for (int64_t i = 0; i < row_count; i++)
            mismatch_count += sums[i] != (flushes ? 0 : 200);
        assert_int_equal(mismatch_count, 0);
    }
}

TEST_MAIN(TEST(test_workers_follow_flush_to_zero, 1, HOST_ONLY | ONCE | NO_KERNELS))
