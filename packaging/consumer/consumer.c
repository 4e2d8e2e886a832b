/* Valid as C and as C++. Exits 0 when an installed library pads a batch correctly. */
#include <ragged/ragged.h>
#include <stdio.h>
#include <string.h>

int main(void)
{
    const int32_t values[] = {1, 2, 3, 4}, offsets[] = {0, 1, 4}, expected[] = {-1, -1, 1, 2, 3, 4};
    int32_t padded[6] = {0};
    const rg_tensor v = rg_vector(values, RG_INT32, 4), o = rg_vector(offsets, RG_INT32, 3);
    const rg_tensor out = rg_matrix(padded, RG_INT32, 2, 3);
    const rg_context_options context_options = RG_CONTEXT_DEFAULTS;
    rg_pad_options options = RG_PAD_DEFAULTS;
    options.side = RG_SIDE_LEFT;
    options.value = rg_int(-1);

    rg_context *ctx = NULL;
    rg_error err;
    rg_status status = rg_context_create(&ctx, &context_options, &err);
    if (status == RG_OK)
        status = rg_pad(ctx, &out, &v, &o, &options, &err);
    rg_context_destroy(ctx);
    if (status != RG_OK)
        fprintf(stderr, "%s\n", err.message);
    return memcmp(padded, expected, sizeof expected) != 0 || strcmp(rg_version(), RG_VERSION) != 0;
}
