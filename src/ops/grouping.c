#include "primitives/group_keys.h"

#include <ragged/grouping.h>

/* No tensor of int32 is longer. */
#define MAX_LENGTH (RG_MAX_BYTES / 4)

rg_status rg_get_grouped_length(int64_t *length, int64_t key_count, int64_t group_count,
                                int64_t multiple_of, rg_error *err)
{
    RG_REQUIRE(err, length, "length is NULL");
    RG_REQUIRE(err, key_count >= 0 && key_count <= RG_MAX_BYTES,
               "key_count is %" PRId64 ", but must be from 0 to %" PRId64, key_count, RG_MAX_BYTES);
    RG_REQUIRE(err, group_count >= 0 && group_count < MAX_LENGTH,
               "group_count is %" PRId64 ", but must be from 0 to %" PRId64, group_count,
               MAX_LENGTH - 1);
    const int64_t max_multiple = MAX_LENGTH / rg_max(group_count, 1);
    RG_REQUIRE(err, multiple_of >= 1 && multiple_of <= max_multiple,
               "multiple_of is %" PRId64 ", but must be from 1 to %" PRId64, multiple_of,
               max_multiple);
    *length = rg_ceil_div(key_count + group_count * (multiple_of - 1), multiple_of) * multiple_of;
    return RG_OK;
}

static rg_status expect_type_holds(const rg_tensor *out, const char *name, int64_t max_value,
                                   rg_error *err)
{
    RG_REQUIRE(err, !out || out->dtype == RG_INT64 || max_value <= INT32_MAX,
               "%s: values up to %" PRId64 " do not fit int32; use int64", name, max_value);
    return RG_OK;
}

rg_status rg_group_by_key(rg_context *ctx, const rg_tensor *order, const rg_tensor *inverse,
                          const rg_tensor *offsets, const rg_tensor *keys, int64_t group_count,
                          int64_t multiple_of, rg_error *err)
{
    rg_call call;
    RG_TRY(RG_BEGIN_CALL(&call, ctx, err, {order, "order", RG_INTEGER_RESULT},
                         {inverse, "inverse", RG_INTEGER_RESULT | RG_OPTIONAL},
                         {offsets, "offsets", RG_INTEGER_RESULT}, {keys, "keys", RG_INTEGERS}));
    RG_TRY(rg_expect_rank(keys, "keys", 1, 2, err));
    rg_key_grouping grouping = {.key_count = rg_row_elements(keys, 0),
                                .keys_per_row = rg_row_elements(keys, 1),
                                .group_count = group_count,
                                .multiple_of = multiple_of};
    RG_TRY(rg_get_grouped_length(&grouping.slot_count, grouping.key_count, group_count, multiple_of,
                                 err));
    RG_TRY(rg_expect_vector(order, "order", grouping.slot_count, err));
    RG_TRY(rg_expect_shape(inverse, "inverse", keys->rank, keys->shape, err));
    RG_TRY(rg_expect_vector(offsets, "offsets", group_count + 1, err));
    RG_TRY(expect_type_holds(order, "order", rg_min(keys->shape[0], grouping.key_count) - 1, err));
    RG_TRY(expect_type_holds(inverse, "inverse", grouping.slot_count - 1, err));
    RG_TRY(expect_type_holds(offsets, "offsets", grouping.slot_count, err));
    while (rg_begin_attempt(&call)) {
        grouping.keys = rg_bind_indices(&call, keys, "keys");
        grouping.order = rg_bind_output(&call, order);
        grouping.inverse = rg_bind_output(&call, inverse);
        grouping.offsets = rg_bind_output(&call, offsets);
        rg_group_keys(&call, &grouping);
    }
    return call.status;
}
