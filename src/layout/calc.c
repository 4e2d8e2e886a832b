/* int64 arithmetic with Python's rounding, in which overflow is an error. */
#include "tuple.h"

#define OVERFLOW_MESSAGE(op) "%" PRId64 " " op " %" PRId64 " overflows int64"

int64_t rg_calc_add(rg_calc *c, int64_t a, int64_t b)
{
    int64_t sum;
    return rg_expect(c, !__builtin_add_overflow(a, b, &sum), OVERFLOW_MESSAGE("+"), a, b) ? sum : 0;
}

int64_t rg_calc_mul(rg_calc *c, int64_t a, int64_t b)
{
    int64_t product;
    return rg_expect(c, !__builtin_mul_overflow(a, b, &product), OVERFLOW_MESSAGE("*"), a, b)
               ? product
               : 0;
}

int64_t rg_calc_div(rg_calc *c, int64_t a, int64_t b)
{
    if (!rg_expect(c, b != 0, "division of %" PRId64 " by zero", a) ||
        !rg_expect(c, a != INT64_MIN || b != -1, OVERFLOW_MESSAGE("/"), a, b))
        return 0;
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

int64_t rg_calc_mod(rg_calc *c, int64_t a, int64_t b)
{
    if (!rg_expect(c, b != 0, "division of %" PRId64 " by zero", a) || b == -1)
        return 0;
    const int64_t remainder = a % b;
    return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

rg_status rg_calc_finish(rg_calc *c, int64_t *out, int64_t value)
{
    RG_TRY(c->status);
    RG_REQUIRE(c->err, out, "out is NULL");
    *out = value;
    return RG_OK;
}
