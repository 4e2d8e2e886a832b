/* Seeded random integers and shuffles. */
#include "base/entropy.h"
#include "internal.h"

rg_status rg_seed_resolve(uint32_t *out, const uint32_t *seed, rg_error *err)
{
    if (seed) {
        *out = *seed;
        return RG_OK;
    }
    uint64_t entropy;
    RG_TRY(rg_get_system_seed(&entropy, err));
    *out = (uint32_t)entropy;
    return RG_OK;
}

rg_status rg_twister_start(rg_twister *t, const uint32_t *seed, rg_error *err)
{
    RG_TRY(rg_seed_resolve(&t->state[0], seed, err));
    for (uint32_t i = 1; i < RG_TWISTER_WORDS; i++)
        t->state[i] = 1812433253u * (t->state[i - 1] ^ (t->state[i - 1] >> 30)) + i;
    t->used = RG_TWISTER_WORDS;
    return RG_OK;
}

static uint32_t twist_word(uint32_t word, uint32_t next, uint32_t distant)
{
    const uint32_t joined = (word & 0x80000000u) | (next & 0x7FFFFFFFu);
    return distant ^ (joined >> 1) ^ (-(joined & 1) & 0x9908B0DFu);
}

/* Split where the indices wrap, so that each loop vectorises. */
void rg_twister_refill(rg_twister *t)
{
    enum { N = RG_TWISTER_WORDS, M = 397 };
    uint32_t *s = t->state;
    for (int i = 0; i < N - M; i++)
        s[i] = twist_word(s[i], s[i + 1], s[i + M]);
    for (int i = N - M; i < N - 1; i++)
        s[i] = twist_word(s[i], s[i + 1], s[i + M - N]);
    s[N - 1] = twist_word(s[N - 1], s[0], s[M - 1]);
    for (int i = 0; i < N; i++) {
        uint32_t y = s[i] ^ (s[i] >> 11);
        y ^= (y << 7) & 0x9D2C5680u;
        y ^= (y << 15) & 0xEFC60000u;
        t->output[i] = y ^ (y >> 18);
    }
    t->used = 0;
}

static rg_status check_output(const int32_t *out, int32_t count, rg_error *err)
{
    RG_REQUIRE(err, count >= 0, "count is %" PRId32 ", but must be at least 0", count);
    RG_REQUIRE(err, out || count == 0, "out is NULL");
    return RG_OK;
}

rg_status rg_seqlens_randints(int32_t *out, int32_t count, int32_t low, int32_t high,
                              const uint32_t *seed, rg_error *err)
{
    rg_twister t;
    RG_TRY(check_output(out, count, err));
    RG_REQUIRE(err, low <= high, "low is %" PRId32 ", which is above high, %" PRId32, low, high);
    RG_TRY(rg_twister_start(&t, seed, err));
    const uint64_t range_size = (uint64_t)((int64_t)high - low + 1);
    for (int32_t i = 0; i < count; i++)
        out[i] = (int32_t)(low + (int64_t)rg_twister_below(&t, range_size));
    return RG_OK;
}

rg_status rg_seqlens_randint(int32_t *out, int32_t low, int32_t high, const uint32_t *seed,
                             rg_error *err)
{
    return rg_seqlens_randints(out, 1, low, high, seed, err);
}

static void swap_elements(int32_t *a, uint32_t i, uint32_t j)
{
    const int32_t temporary = a[i];
    a[i] = a[j];
    a[j] = temporary;
}

rg_status rg_seqlens_iota_shuffle(int32_t *out, int32_t count, int32_t first, const uint32_t *seed,
                                  rg_error *err)
{
    rg_twister t;
    RG_TRY(check_output(out, count, err));
    RG_REQUIRE(err, (int64_t)first + count - 1 <= INT32_MAX,
               "%" PRId32 " values from first = %" PRId32 " exceed the limit of %" PRId32, count,
               first, INT32_MAX);
    RG_TRY(rg_twister_start(&t, seed, err));
    for (int32_t i = 0; i < count; i++)
        out[i] = first + i;
    /* While count squared fits one draw, libstdc++ gets two swaps out of each. */
    const bool draws_pairs = count <= UINT16_MAX;
    for (uint32_t i = 1; i < (uint32_t)count; i++) {
        if (!draws_pairs || (i == 1 && count % 2 == 0)) {
            swap_elements(out, i, rg_twister_below(&t, i + 1));
        } else {
            const uint32_t pair = rg_twister_below(&t, (uint64_t)(i + 1) * (i + 2));
            swap_elements(out, i, pair / (i + 2));
            swap_elements(out, i + 1, pair % (i + 2));
            i++;
        }
    }
    return RG_OK;
}
