#ifdef _WIN32
#define _CRT_RAND_S
#include <stdlib.h>
#else
#include <sys/random.h>
#endif

#include "base/entropy.h"

rg_status rg_get_system_seed(uint64_t *seed, rg_error *err)
{
    unsigned words[2];
#ifdef _WIN32
    const int failed = rand_s(&words[0]) || rand_s(&words[1]);
#else
    const int failed = getentropy(words, sizeof words);
#endif
    RG_REQUIRE(err, !failed, "seed is required, because the system's random number source failed");
    *seed = (uint64_t)words[1] << 32 | words[0];
    return RG_OK;
}
