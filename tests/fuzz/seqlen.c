/* The lists q, k and k_pad, one per line. */
#include "fuzz.h"

enum { MAX_BATCH = 8 };

static void fuzz_text(char *text)
{
    const uint32_t seed = (uint32_t)strlen(text);
    rg_seqlens_options options = {sizeof options, NULL, NULL, (int32_t)(seed % 3), seed & 4, &seed};
    rg_seqlens_mode mode = seed & 8 ? RG_SEQLENS_BATCH : RG_SEQLENS_GROUP;
    rg_error err = {0};
    check_status(rg_seqlens_mode_parse(&mode, text, &err), &err);
    const char *q_text = split_line(&text);
    options.k = *text ? split_line(&text) : NULL;
    options.k_pad = *text ? text : NULL;
    /* At most one length lies past the list: drawing more takes time in proportion to their sum. */
    int32_t q[MAX_BATCH], k[MAX_BATCH], k_pad[MAX_BATCH], batch = 1 + (int32_t)(seed % 2);
    for (const char *at = q_text; *at && batch < MAX_BATCH; at++)
        batch += *at == ',';
    if (check_status(rg_seqlens_decode_seqlen(q, k, k_pad, mode, batch, q_text, &options, &err),
                     &err))
        for (int i = 0; i < batch; i++)
            assert(q[i] >= 0 && k[i] >= options.k_min && (k_pad[i] <= 0 || k_pad[i] >= k[i]));
}
