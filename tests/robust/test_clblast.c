/* CLBlast under the tunings of other devices. Its kernel for large products is not the one for
 * small products, and before 1.6.3 it is wrong when it has 2-D register tiles that are not square.
 */
#define CL_TARGET_OPENCL_VERSION 120
#include "robust.h"

#include <ragged/opencl.h>

#include <clblast_c.h>

enum { MIN_LARGE_SIDE = 48, MAX_SIDE = 128 };

static void override_tuning(rg_context *ctx, size_t tile_m, size_t tile_n)
{
    cl_device_id id = NULL;
    clGetCommandQueueInfo(rg_opencl_queue(ctx), CL_QUEUE_DEVICE, sizeof(cl_device_id), &id, NULL);
    const char *threshold = "XGEMM_MIN_INDIRECT_SIZE";
    const char *names[] = {"GEMMK", "KREG", "KWG", "KWI", "MDIMA", "MDIMC", "MWG", "NDIMB",
                           "NDIMC", "NWG",  "SA",  "SB",  "STRM",  "STRN",  "VWM", "VWN"};
    const size_t values[] = {1, 4, 1, 1, 4, 4, tile_m, 4, 4, tile_n, 0, 0, 0, 0, 4, 4};
    const CLBlastPrecision single = CLBlastPrecisionSingle;
    REQUIRE(!CLBlastOverrideParameters(id, "Xgemm", single, 16, names, values), "tiles");
    REQUIRE(!CLBlastOverrideParameters(id, "GemmRoutine", single, 1, &threshold,
                                       &(size_t){MIN_LARGE_SIDE}),
            "threshold");
}

/* Checks a square product, and says whether it fell back. */
static bool falls_back(rg_context *ctx, int side)
{
    static float a[MAX_SIDE * MAX_SIDE], product[MAX_SIDE * MAX_SIDE];
    for (int i = 0; i < side * side; i++)
        a[i] = (float)(i % 13);
    const rg_tensor x = rg_matrix(a, RG_FLOAT32, side, side);
    const rg_tensor out = rg_matrix(product, RG_FLOAT32, side, side);
    const int64_t before = rg_context_stats(ctx).fallbacks;
    REQUIRE_OK(rg_linear, ctx, &out, &x, &x, NULL);
    for (int i = 0; i < side * side; i++) {
        float sum = 0;
        for (int d = 0; d < side; d++)
            sum += a[i / side * side + d] * a[i % side * side + d];
        REQUIRE(product[i] == sum, "element %d at size %d is %g, not %g", i, side, product[i], sum);
    }
    return rg_context_stats(ctx).fallbacks > before;
}

static void a_correct_large_kernel_is_used(void)
{
    rg_context *ctx = open_context("opencl", false);
    override_tuning(ctx, 16, 16);
    REQUIRE(!falls_back(ctx, MAX_SIDE) && !falls_back(ctx, MAX_SIDE - 1), "%s", last_log);
    rg_context_destroy(ctx);
}

static void a_wrong_large_kernel_is_caught(void)
{
    rg_context *ctx = open_context("opencl", false);
    override_tuning(ctx, 16, 32);
    REQUIRE(!falls_back(ctx, MIN_LARGE_SIDE - 1), "%s", last_log);
    if (falls_back(ctx, MAX_SIDE))
        REQUIRE(strstr(last_log, "known-answer"), "%s", last_log);
    REQUIRE(!falls_back(ctx, MIN_LARGE_SIDE - 1), "%s", last_log);
    rg_context_destroy(ctx);
}

/* CLBlast reads and writes some matrices where they lie, in aligned vectors. */
static void host_tensors_need_no_alignment(void)
{
    static _Alignas(128) float a[1 + MAX_SIDE * MAX_SIDE], product[1 + MAX_SIDE * MAX_SIDE];
    rg_context *ctx = open_context("opencl", true);
    override_tuning(ctx, 16, 16);
    for (int i = 0; i < MAX_SIDE; i++)
        a[1 + i * (MAX_SIDE + 1)] = 2;
    const rg_tensor x = rg_matrix(a + 1, RG_FLOAT32, MAX_SIDE, MAX_SIDE);
    const rg_tensor out = rg_matrix(product + 1, RG_FLOAT32, MAX_SIDE, MAX_SIDE);
    REQUIRE_OK(rg_linear, ctx, &out, &x, &x, NULL);
    for (int i = 0; i < MAX_SIDE * MAX_SIDE; i++)
        REQUIRE(product[1 + i] == (i % (MAX_SIDE + 1) ? 0 : 4), "element %d", i);
    rg_context_destroy(ctx);
}

ISOLATED_MAIN(ON_OPENCL(host_tensors_need_no_alignment), ON_OPENCL(a_correct_large_kernel_is_used),
              ON_OPENCL(a_wrong_large_kernel_is_caught))
