#include "cl/common/numeric.h"
#include "primitives/radix_sort.h"
#include "primitives/scan.h"

#include <ragged/blocks.h>

rg_status rg_argsort(rg_context *ctx, const rg_tensor *out, const rg_tensor *keys, bool descending,
                     rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {out, "out", RG_INTEGER_RESULT},
                         {keys, "keys", RG_INTEGERS}));
    RG_TRY(rg_expect_rank(keys, "keys", 1, 1, err));
    const int64_t key_count = keys->shape[0];
    RG_TRY(rg_expect_vector(out, "out", key_count, err));
    RG_REQUIRE(err, out->dtype == RG_INT64 || key_count - 1 <= INT32_MAX,
               "out is int32, which cannot index %" PRId64 " keys", key_count);
    const int bit_count = 8 * rg_element_size(keys->dtype);
    while (rg_begin_attempt(&call)) {
        const rg_address integers =
            bit_count == 64 ? rg_bind_input(&call, keys) : rg_bind_integers(&call, keys, "keys");
        rg_sort(
            &call, rg_bind_output(&call, out), NULL,
            (rg_sort_keys){integers, key_count,
                           rg_is_signed(keys->dtype) ? ~rg_low_bits(bit_count - 1) : 0,
                           -(uint64_t)descending,
                           rg_varying_bits(&call, integers, key_count) & rg_low_bits(bit_count)});
    }
    return call.status;
}
