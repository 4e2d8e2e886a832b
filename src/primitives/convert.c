#include "primitives/convert.h"

#include "cl/common/params/convert.h"
#include "cl/common/tuning.h"
#include "primitives/dense.h"
#include "primitives/index_map.h"
#include "runtime/validation.h"

static rg_validator validate_conversions;

RG_DEFINE_CPU_KERNEL(convert_elements, "cl/cpu/convert.c", .validate = validate_conversions,
                     .flags = RG_KERNEL_COMPUTES_IN_DTYPE);
RG_DEFINE_GPU_KERNEL(convert_elements, "cl/gpu/convert.cl", rg_convert_params,
                     .validate = validate_conversions,
                     .flags = RG_KERNEL_COMPUTES_IN_DTYPE | RG_KERNEL_STREAMING,
                     .options = {{"SOURCE_TYPE", RG_ALL_TYPES}});

void rg_convert_dense(rg_call *call, rg_address destination, rg_dtype target_type,
                      rg_address source, rg_dtype source_type, int64_t count, int error_kind,
                      const char *name)
{
    const int target_size = rg_element_size(target_type),
              source_size = rg_element_size(source_type);
    const int wider_size = (int)rg_max(target_size, source_size);
    rg_convert_params params = {target_type, .error_kind = error_kind};
    int64_t group_count = 0;
    if (call->uses_gpu_kernels && count > 0) {
        const rg_vector_operands operands = {{destination, source}, {target_size, source_size}};
        const rg_operand_dimension elements = {count, {target_size, source_size}};
        const int length =
            rg_allows_vectors(call, &operands, &elements, 1, 16 / wider_size) ? 16 / wider_size : 1;
        group_count = rg_plan_vectors(call, &params.plan, &elements, 1, length,
                                      RG_GPU_ELEMENTWISE_ITEM_COUNT);
    }
    rg_launch_kernel(call, &(const rg_launch){.kernel = call->uses_gpu_kernels
                                                            ? &rg_gpu_kernel_convert_elements
                                                            : &rg_cpu_kernel_convert_elements,
                                              RG_BUFFERS(destination, source),
                                              .params = &params,
                                              .argument_name = name,
                                              .options = {(uint8_t)source_type},
                                              .needs_fp64 = target_type == RG_FLOAT64,
                                              .group_count = group_count,
                                              .item_count = count,
                                              .item_bytes = wider_size});
}

/* Every target type, from aligned and from unaligned elements. */
static void validate_conversions(rg_call *call, rg_validation *validation)
{
    enum { COUNT = 301 };
    const rg_dtype source_type = validation->options[0];
    const int source_size = rg_element_size(source_type);
    const rg_tensor *small =
        rg_create_test_tensor(validation, RG_DATA_ZEROS, source_type, 1, (int64_t[]){COUNT});
    for (int i = 0; i < COUNT; i++)
        rg_store(small->data, i, source_size,
                 rg_convert(as_ulong(i * 0.375), RG_FLOAT64, source_type));
    const rg_address small_values = rg_bind_input(call, small);
    const rg_address any_values =
        rg_create_test_buffer(validation, RG_DATA_BITS, source_type, COUNT);
    for (rg_dtype target_type = 0; target_type < RG_FLOAT64 + (rg_dtype)validation->has_fp64;
         target_type++) {
        const rg_address source =
            target_type == RG_BOOL || rg_is_float(target_type) ? any_values : small_values;
        for (int first = 0; first < 2; first++) {
            call->uses_streaming_stores = first;
            rg_convert_dense(call,
                             rg_create_test_buffer(validation, RG_DATA_ZEROS, target_type, COUNT),
                             target_type, rg_advance_address(source, first * source_size),
                             source_type, COUNT - first, RG_DEVICE_ERROR_CAST, "x");
        }
    }
}
