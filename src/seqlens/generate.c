/* Random lengths with a given total, and their starts. */
#include "internal.h"

#include <stdlib.h>

rg_status rg_seqlens_check(rg_seqlens_mode mode, const char *name, int32_t count, rg_error *err)
{
    RG_REQUIRE(err, mode == RG_SEQLENS_BATCH || mode == RG_SEQLENS_GROUP,
               "mode is %d, which is neither RG_SEQLENS_BATCH nor RG_SEQLENS_GROUP", (int)mode);
    RG_REQUIRE(err, count >= 1, "%s is %" PRId32 ", but must be at least 1", name, count);
    return RG_OK;
}

rg_status rg_seqlens_to_seqstarts(int64_t *starts, const int32_t *seqlens, int32_t count,
                                  rg_error *err)
{
    RG_REQUIRE(err, count >= 0, "count is %" PRId32 ", but must be at least 0", count);
    RG_REQUIRE(err, starts, "starts is NULL");
    RG_REQUIRE(err, seqlens || count == 0, "seqlens is NULL");
    starts[0] = 0;
    for (int32_t i = 0; i < count; i++) {
        RG_REQUIRE(err, seqlens[i] >= 0, "seqlens[%" PRId32 "] is %" PRId32 ", which is below 0", i,
                   seqlens[i]);
        starts[i + 1] = starts[i] + seqlens[i];
    }
    return RG_OK;
}

static void redistribute_tokens(rg_twister *t, int32_t *lengths, uint32_t count,
                                uint32_t iterations, int32_t min, int32_t max)
{
    for (; iterations > 0; iterations--) {
        const uint32_t source = rg_twister_below(t, count);
        if (lengths[source] == min)
            continue;
        uint32_t destination = source + 1 + rg_twister_below(t, count - 1);
        destination -= destination >= count ? count : 0;
        if (lengths[destination] < max) {
            lengths[source]--;
            lengths[destination]++;
        }
    }
}

rg_status rg_seqlens_generate_seqlens(int32_t *seqlens, rg_seqlens_mode mode, int32_t count,
                                      int32_t avg, int32_t min, int32_t max, const uint32_t *seed,
                                      rg_error *err)
{
    RG_TRY(rg_seqlens_check(mode, "count", count, err));
    RG_REQUIRE(err, seqlens, "seqlens is NULL");
    min = min > 0 ? min : 1;
    max = max > 0 ? max : INT32_MAX;
    RG_REQUIRE(err, min <= max, "min is %" PRId32 ", which is above max, %" PRId32, min, max);
    const int32_t length = avg < min ? min : avg > max ? max : avg;
    for (int32_t i = 0; i < count; i++)
        seqlens[i] = length;
    if (mode == RG_SEQLENS_BATCH || length == min || length == max)
        return RG_OK; /* at a bound, no token can move */
    rg_twister t;
    RG_TRY(rg_twister_start(&t, seed, err));
    /* The iteration count wraps at 2^32, as it must for a seed to give the original's lengths. */
    redistribute_tokens(&t, seqlens, (uint32_t)count, (uint32_t)avg * (uint32_t)(count / 2), min,
                        max);
    return RG_OK;
}

rg_status rg_seqlens_generate_seqstarts(int64_t *starts, rg_seqlens_mode mode, int32_t count,
                                        int32_t avg, int32_t min, int32_t max, const uint32_t *seed,
                                        rg_error *err)
{
    RG_TRY(rg_seqlens_check(mode, "count", count, err));
    int32_t *lengths = calloc((size_t)count, sizeof *lengths);
    if (!lengths)
        return rg_fail(err, RG_ERROR_MEMORY, "no memory for %" PRId32 " lengths", count);
    rg_status status = rg_seqlens_generate_seqlens(lengths, mode, count, avg, min, max, seed, err);
    if (status == RG_OK)
        status = rg_seqlens_to_seqstarts(starts, lengths, count, err);
    free(lengths);
    return status;
}
