#include "runtime/probe.h"

#include "cl/common/params/probe.h"
#include "runtime/kernel_table.h"
#include "runtime/validation.h"

static rg_validator validate_short_loops;

RG_DEFINE_CPU_KERNEL(probe, "cl/cpu/probe.c", .validate = validate_short_loops);

static void launch_probe(rg_call *call, rg_validation *validation, int64_t state_count,
                         int64_t iteration_count)
{
    RG_LAUNCH_CPU(
        call, probe,
        RG_BUFFERS(rg_create_test_buffer(validation, RG_DATA_BITS, RG_UINT64, state_count)),
        .params = &(probe_params){iteration_count}, .item_count = state_count,
        .items_per_task = 70);
}

static void validate_short_loops(rg_call *call, rg_validation *validation)
{
    launch_probe(call, validation, 100, 9);
}

/* llvmpipe stops at 65,535 iterations. */
static void validate_long_loop(rg_call *call, rg_validation *validation)
{
    launch_probe(call, validation, 1, 70000);
}

rg_status rg_probe_device(rg_device *device, bool *limits_loops, rg_error *err)
{
    static const uint8_t options[RG_MAX_OPTIONS];
    const rg_compiled_kernel *kernel;
    rg_error mismatch;
    RG_TRY(rg_get_kernel(device, &kernel, &rg_cpu_kernel_probe, options, err));
    RG_TRY(rg_run_validator(device, validate_long_loop, options, &mismatch, err));
    *limits_loops = mismatch.status != RG_OK;
    return RG_OK;
}
