#include "primitives/elementwise.h"

#include "cl/common/tuning.h"
#include "primitives/index_map.h"
#include "runtime/validation.h"

_Static_assert(RG_MAX_ELEMENTWISE_RANK == RG_MAX_RANK, "the CPU kernels take every dimension");

static void validate_op(rg_call *call, rg_validation *validation, enum rg_elementwise_op op);

#define DEFINE_KERNELS(name, op)                                                                   \
    static void validate_##name(rg_call *call, rg_validation *validation)                          \
    {                                                                                              \
        validate_op(call, validation, op);                                                         \
    }                                                                                              \
    RG_DEFINE_CPU_KERNEL(name, "cl/cpu/elementwise.c", .validate = validate_##name);               \
    RG_DEFINE_GPU_KERNEL(name, "cl/gpu/elementwise.cl", rg_gpu_elementwise_params,                 \
                         .validate = validate_##name, .flags = RG_KERNEL_STREAMING,                \
                         .options = {{"ELEMENT_SIZE", RG_ELEMENT_SIZES}})

DEFINE_KERNELS(test_key_range, RG_ELEMENTWISE_TEST_RANGE);
DEFINE_KERNELS(compare_elements, RG_ELEMENTWISE_COMPARE);
DEFINE_KERNELS(choose_elements, RG_ELEMENTWISE_CHOOSE);
DEFINE_KERNELS(fill_masked, RG_ELEMENTWISE_FILL_MASKED);
DEFINE_KERNELS(store_changed, RG_ELEMENTWISE_STORE_CHANGED);

static const struct {
    const rg_kernel *cpu, *gpu;
} kernels[] = {
    [RG_ELEMENTWISE_TEST_RANGE] = {&rg_cpu_kernel_test_key_range, &rg_gpu_kernel_test_key_range},
    [RG_ELEMENTWISE_COMPARE] = {&rg_cpu_kernel_compare_elements, &rg_gpu_kernel_compare_elements},
    [RG_ELEMENTWISE_CHOOSE] = {&rg_cpu_kernel_choose_elements, &rg_gpu_kernel_choose_elements},
    [RG_ELEMENTWISE_FILL_MASKED] = {&rg_cpu_kernel_fill_masked, &rg_gpu_kernel_fill_masked},
    [RG_ELEMENTWISE_STORE_CHANGED] = {&rg_cpu_kernel_store_changed, &rg_gpu_kernel_store_changed},
};

static int get_operand_size(enum rg_elementwise_op op, int operand, int element_size)
{
    return operand == RG_OPERAND_OUTPUT ? rg_get_elementwise_output_size(op, element_size)
           : operand == RG_OPERAND_MASK ? 1
                                        : element_size;
}

/* Writes the dimensions longer than 1 in order of the output's strides, which it makes positive.
 * Returns their count. */
static int sort_dimensions(rg_operand_dimension *dimensions, rg_vector_operands *operands,
                           const rg_elementwise *elementwise)
{
    const rg_tensor *like = elementwise->like;
    int rank = 0;
    int64_t dense_stride = 1;
    for (int d = like->rank - 1; d >= 0; dense_stride *= like->shape[d--]) {
        if (like->shape[d] == 1)
            continue;
        const int64_t *output_strides = elementwise->views[RG_OPERAND_OUTPUT].strides;
        const bool is_reversed = output_strides && output_strides[d] < 0;
        rg_operand_dimension dimension = {.size = like->shape[d]};
        for (int i = 0; i < RG_MAP_OPERAND_COUNT; i++) {
            const rg_elementwise_view *view = &elementwise->views[i];
            const int64_t stride =
                (view->is_present && view->strides ? view->strides[d] : dense_stride) *
                operands->element_sizes[i];
            dimension.strides[i] = is_reversed ? -stride : stride;
            operands->addresses[i].offset += is_reversed ? (dimension.size - 1) * stride : 0;
        }
        int position = rank++;
        for (; position > 0 && dimensions[position - 1].strides[0] > dimension.strides[0];
             position--)
            dimensions[position] = dimensions[position - 1];
        dimensions[position] = dimension;
    }
    return rank;
}

/* Merges each dimension into its predecessor where all operands allow, and returns the new rank. */
static int merge_dimensions(rg_operand_dimension *dimensions, int rank)
{
    int last = 0;
    for (int d = 1; d < rank; d++) {
        bool is_mergeable = true;
        for (int i = 0; i < RG_MAP_OPERAND_COUNT; i++)
            is_mergeable &=
                dimensions[d].strides[i] == dimensions[last].strides[i] * dimensions[last].size;
        if (is_mergeable)
            dimensions[last].size *= dimensions[d].size;
        else
            dimensions[++last] = dimensions[d];
    }
    return rank > 0 ? last + 1 : 0;
}

static void launch_on_gpu(rg_call *call, const rg_elementwise *elementwise,
                          const rg_vector_operands *operands,
                          const rg_operand_dimension *dimensions, int rank)
{
    const rg_address *addresses = operands->addresses;
    const int vector_length = 16 / elementwise->element_size;
    const int length =
        rg_allows_vectors(call, operands, dimensions, rank, vector_length) ? vector_length : 1;
    rg_gpu_elementwise_params params = {.constants = elementwise->constants};
    const int64_t group_count = rg_plan_vectors(call, &params.plan, dimensions, rank, length,
                                                RG_GPU_ELEMENTWISE_ITEM_COUNT);
    const rg_address table = rg_build_index_map(call, &params.map, dimensions, rank);
    rg_launch_kernel(call, &(const rg_launch){.kernel = kernels[elementwise->op].gpu,
                                              RG_BUFFERS(addresses[0], addresses[1], addresses[2],
                                                         addresses[3], table),
                                              .params = &params,
                                              .options = {(uint8_t)elementwise->element_size},
                                              .group_count = group_count});
}

void rg_launch_elementwise(rg_call *call, const rg_elementwise *elementwise)
{
    const int64_t element_count = rg_row_elements(elementwise->like, 0);
    if (element_count == 0)
        return;
    rg_vector_operands operands;
    for (int i = 0; i < RG_MAP_OPERAND_COUNT; i++) {
        const rg_elementwise_view *view = &elementwise->views[i];
        operands.addresses[i] = view->address;
        operands.element_sizes[i] =
            view->is_present ? get_operand_size(elementwise->op, i, elementwise->element_size) : 0;
    }
    rg_cpu_elementwise_params params;
    const int rank = merge_dimensions(params.dimensions,
                                      sort_dimensions(params.dimensions, &operands, elementwise));
    for (params.rank = rank; params.rank < 2; params.rank++)
        params.dimensions[params.rank] = (rg_operand_dimension){.size = 1};
    if (call->uses_gpu_kernels) {
        launch_on_gpu(call, elementwise, &operands, params.dimensions, (int)rg_max(rank, 1));
        return;
    }
    params.constants = elementwise->constants;
    rg_launch_kernel(call, &(const rg_launch){.kernel = kernels[elementwise->op].cpu,
                                              .buffers = operands.addresses,
                                              .buffer_count = RG_MAP_OPERAND_COUNT,
                                              .params = &params,
                                              .options = {(uint8_t)elementwise->element_size},
                                              .item_count = element_count,
                                              .item_bytes = elementwise->element_size + 1});
}

/* Contiguous operands with a tail, inputs that are broadcast along rows or constant, and operands
 * with a stride of 2; each with both kinds of key. */
static void validate_op(rg_call *call, rg_validation *validation, enum rg_elementwise_op op)
{
    enum { ROW_COUNT = 5, CAPACITY = 1000, LAYOUT_COUNT = 4 };
    static const int64_t contiguous[] = {67, 1}, padded[] = {96, 1}, broadcast[] = {1, 0},
                         strided[] = {170, 2};
    static const int64_t *const layouts[LAYOUT_COUNT][RG_MAP_OPERAND_COUNT] = {
        {contiguous, contiguous, contiguous, contiguous},
        {padded, padded, broadcast, broadcast},
        {padded, broadcast, padded, padded},
        {strided, strided, strided, strided}};
    const int size = validation->options[0];
    const u64 sign = (u64)1 << (8 * size - 1);
    const bool is_fill = op == RG_ELEMENTWISE_FILL_MASKED, is_choice = op == RG_ELEMENTWISE_CHOOSE;
    const rg_address a = rg_create_test_buffer(validation, RG_DATA_BITS, RG_UINT8, CAPACITY * size);
    const rg_address b = rg_create_test_buffer(validation, RG_DATA_BITS, RG_UINT8, CAPACITY * size);
    const rg_address mask = rg_create_test_buffer(validation, RG_DATA_MASK, RG_UINT8, CAPACITY);
    for (int variant = 0; variant < 2 * LAYOUT_COUNT; variant++) {
        const int layout = variant / 2;
        const bool is_odd = variant % 2;
        const int64_t *const *strides = layouts[layout];
        const rg_tensor like =
            rg_matrix(NULL, RG_UINT8, ROW_COUNT, layout == 0 ? contiguous[0] : 80);
        const bool has_a = !is_fill && !(is_choice && is_odd && layout % 2 == 0);
        const bool has_b =
            !is_fill && op != RG_ELEMENTWISE_TEST_RANGE && !(is_choice && is_odd && layout < 2);
        call->uses_streaming_stores = is_odd;
        rg_launch_elementwise(
            call,
            &(rg_elementwise){
                op,
                size,
                &like,
                {{true, rg_create_test_buffer(validation, RG_DATA_ZEROS, RG_UINT8, CAPACITY * size),
                  strides[0]},
                 {has_a, has_a ? a : RG_NULL_ADDRESS, strides[1]},
                 /* With b = a, the first element or all elements are equal. */
                 {has_b,
                  !has_b                 ? RG_NULL_ADDRESS
                  : layout % 2 && is_odd ? a
                                         : b,
                  strides[2]},
                 {is_fill || is_choice, is_fill || is_choice ? mask : RG_NULL_ADDRESS, strides[3]}},
                {rg_repeat_element(0x0807060504030201, size),
                 rg_repeat_element(0x1112131415161718, size),
                 {sign / 2, sign, is_odd ? sign - 1 : 0, layout % 2},
                 {layout % 2 ? sign : 0, sign / 4 * 3, 1, layout / 2, 0, layout % 2, is_odd}}});
    }
}
