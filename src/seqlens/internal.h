/* Shared by the seqlens files: MT19937, with uniform integers drawn as libstdc++ 12 draws them. */
#ifndef RG_SEQLENS_INTERNAL_H
#define RG_SEQLENS_INTERNAL_H

#include "base/error.h"

#include <ragged/seqlens.h>

/* Rejects an unknown mode, and fewer than one sequence. */
rg_status rg_seqlens_check(rg_seqlens_mode mode, const char *name, int32_t count, rg_error *err);

enum { RG_TWISTER_WORDS = 624 };

typedef struct rg_twister {
    uint32_t state[RG_TWISTER_WORDS], output[RG_TWISTER_WORDS];
    int used;
} rg_twister;

/* `*seed`, or one from the system where that is NULL. */
rg_status rg_seed_resolve(uint32_t *out, const uint32_t *seed, rg_error *err);
rg_status rg_twister_start(rg_twister *t, const uint32_t *seed, rg_error *err);
void rg_twister_refill(rg_twister *t);

static inline uint32_t rg_twister_draw(rg_twister *t)
{
    if (t->used == RG_TWISTER_WORDS)
        rg_twister_refill(t);
    return t->output[t->used++];
}

/* Uniform in [0, n), for 1 <= n <= 2^32, by Lemire's method. */
static inline uint32_t rg_twister_below(rg_twister *t, uint64_t n)
{
    uint64_t product = rg_twister_draw(t) * n;
    if ((uint32_t)product < n) {
        const uint64_t biased = (UINT64_C(1) << 32) % n;
        while ((uint32_t)product < biased)
            product = rg_twister_draw(t) * n;
    }
    return (uint32_t)(product >> 32);
}

#endif
