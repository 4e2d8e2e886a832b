/* Error reporting. */
#ifndef RG_BASE_ERROR_H
#define RG_BASE_ERROR_H

#include <inttypes.h>
#include <ragged/status.h>
#include <stdio.h>

/* Results depend on NaN, infinities, signed zeros and the order of sums. */
#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) ||           \
    defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__)
#error "libragged needs IEEE 754: remove -ffast-math, -Ofast, -ffinite-math-only and their parts"
#endif

#ifdef __MINGW_PRINTF_FORMAT
#define RG_PRINTF(text, first) __attribute__((format(__MINGW_PRINTF_FORMAT, text, first)))
#else
#define RG_PRINTF(text, first) __attribute__((format(printf, text, first)))
#endif

/* Fills `err`, which may be NULL. */
__attribute__((cold)) void rg_error_set(rg_error *err, rg_status status, const char *format, ...)
    RG_PRINTF(3, 4);

/* Fills `err` and evaluates to `status`. A macro, so that analysers see which status it is. */
#define rg_fail(err, status, ...) (rg_error_set(err, status, __VA_ARGS__), (status))

/* Returns RG_ERROR_VALUE from the calling function unless `condition` holds. */
#define RG_REQUIRE(err, condition, ...)                                                            \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return rg_fail(err, RG_ERROR_VALUE, __VA_ARGS__);                                      \
    } while (0)

#endif
