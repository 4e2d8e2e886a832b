/* Kernels that build and apply masks, on broadcast and strided operands. Items are elements. */
#include "cl/common/params/elementwise.h"
#include "cl/cpu/copy_bytes.h"
#include "cl/cpu/kernel.h"

/* One row of an input. With a stride of 0, every element is `value`. */
typedef struct {
    const GLOBAL u8 *data;
    i64 stride;
    u64 value;
} input_row;

typedef struct {
    GLOBAL u8 *output;
    i64 output_stride, length;
    input_row a, b, mask;
} operand_rows;

RG_INLINE input_row get_input_row(const GLOBAL u8 *data, i64 offset, i64 stride, u64 constant_value,
                                  int size)
{
    const input_row row = {data ? data + offset : data, stride,
                           data ? rg_load(data + offset, 0, size) : constant_value};
    return row;
}

RG_INLINE u64 load_input(input_row row, i64 i, int size)
{
    return row.stride == 0 ? row.value : rg_load(row.data + i * row.stride, 0, size);
}

RG_INLINE bool is_contiguous_or_broadcast(input_row row, int size)
{
    return row.stride == size || row.stride == 0;
}

/* Runs CODE with the stride of `row` as the constant `size` or 0. */
#define WITH_CONSTANT_STRIDE(row, size, CODE)                                                      \
    if ((row).stride != 0) {                                                                       \
        (row).stride = size;                                                                       \
        CODE                                                                                       \
    } else {                                                                                       \
        (row).stride = 0;                                                                          \
        CODE                                                                                       \
    }

/* Elements [first, last), with `output` at element `first`. */
RG_INLINE void compute_range(int op, const rg_elementwise_constants *constants, operand_rows rows,
                             GLOBAL u8 *output, i64 first, i64 last, int size)
{
#define COMPUTE_ELEMENTS(is_integer)                                                               \
    for (i64 i = first; i < last; i++) {                                                           \
        const u64 a = load_input(rows.a, i, size), b = load_input(rows.b, i, size);                \
        const u8 mask = (u8)load_input(rows.mask, i, 1);                                           \
        if (rg_is_stored(op, a, b, mask))                                                          \
            rg_store(output + (i - first) * rows.output_stride, 0,                                 \
                     rg_get_elementwise_output_size(op, size),                                     \
                     rg_compute_element(op, constants, is_integer, a, b, mask, size));             \
    }
    if (op == RG_ELEMENTWISE_COMPARE && constants->truth_table.is_integer)
        COMPUTE_ELEMENTS(true)
    else
        COMPUTE_ELEMENTS(false)
}

RG_INLINE void prefetch_input(const rg_task *task, input_row row, i64 first, int size)
{
    if (row.stride != 0)
        rg_prefetch_chunk(task, row.data, first, size);
}

/* For a contiguous output and inputs that are contiguous or broadcast. */
RG_INLINE void compute_vectorized_row(const rg_task *task, int op,
                                      const rg_elementwise_constants *constants, operand_rows rows,
                                      int size)
{
    rows.output_stride = rg_get_elementwise_output_size(op, size);
    RG_EACH_CHUNK (first, last, task, 0, rows.length) {
        GLOBAL u8 *output = rg_reserve_output(task, rows.output + first * rows.output_stride,
                                              (last - first) * rows.output_stride);
        prefetch_input(task, rows.a, first, size);
        prefetch_input(task, rows.b, first, size);
        prefetch_input(task, rows.mask, first, 1);
        WITH_CONSTANT_STRIDE(
            rows.a, size,
            WITH_CONSTANT_STRIDE(
                rows.b, size,
                WITH_CONSTANT_STRIDE(
                    rows.mask, 1, compute_range(op, constants, rows, output, first, last, size);)))
    }
}

/* Stores `pattern` at the set bits of 64 contiguous elements, and does not access the others. */
RG_INLINE void store_at_set_bits(GLOBAL u8 *output, u64 pattern, u64 bits, int size)
{
#if RG_VECTOR_BYTES > 16
    if (size >= RG_MIN_MASKED_STORE_SIZE && rg_popcount(bits) > 4) {
        RG_UNROLLED
        for (int i = 0; i < 64; i += RG_VECTOR_BYTES / size)
            rg_store_masked(output + i * size, rg_splat(pattern), bits >> i, size);
        return;
    }
#endif
    if (bits == ~(u64)0) {
        for (int i = 0; i < 64; i++)
            rg_store(output, i, size, pattern);
        return;
    }
    for (; bits; bits &= bits - 1)
        rg_store(output, rg_trailing_zeros(bits), size, pattern);
}

/* Fills a prefix of a contiguous row, and returns its length. */
RG_INLINE i64 fill_vectorized_prefix(const rg_task *task, operand_rows rows, u64 pattern, int size)
{
    if (rows.mask.stride == 0) {
        if (rows.mask.value)
            rg_fill_bytes(task, rows.output, pattern, rows.length * size);
        return rows.length;
    }
    i64 i = 0;
    for (; i + 64 <= rows.length; i += 64)
        store_at_set_bits(rows.output + i * size, pattern, rg_pack_nonzero_64(rows.mask.data + i),
                          size);
    return i;
}

RG_INLINE void compute_row(const rg_task *task, int op, const rg_elementwise_constants *constants,
                           operand_rows rows, int size)
{
    const bool is_vectorized = rows.output_stride == rg_get_elementwise_output_size(op, size) &&
                               is_contiguous_or_broadcast(rows.a, size) &&
                               is_contiguous_or_broadcast(rows.b, size) &&
                               is_contiguous_or_broadcast(rows.mask, 1);
    if (is_vectorized && !rg_is_conditional_store(op)) {
        compute_vectorized_row(task, op, constants, rows, size);
        return;
    }
    const i64 first = is_vectorized && op == RG_ELEMENTWISE_FILL_MASKED
                          ? fill_vectorized_prefix(task, rows, constants->a, size)
                          : 0;
    compute_range(op, constants, rows, rows.output + first * rows.output_stride, first, rows.length,
                  size);
}

/* An operand that `op` does not use is the constant 0, so that no loop is specialised for it. */
RG_INLINE void compute_task(const rg_task *task, int op, const rg_cpu_elementwise_params *params,
                            GLOBAL u8 *output, const GLOBAL u8 *a, const GLOBAL u8 *b,
                            const GLOBAL u8 *mask, int size)
{
    const rg_elementwise_constants constants = params->constants;
    const rg_operand_dimension columns = params->dimensions[0], rows = params->dimensions[1];
    const bool uses_a = op != RG_ELEMENTWISE_FILL_MASKED,
               uses_b = uses_a && op != RG_ELEMENTWISE_TEST_RANGE;
    const bool uses_mask = op == RG_ELEMENTWISE_CHOOSE || op == RG_ELEMENTWISE_FILL_MASKED;
    for (i64 index = task->begin, end = task->end; index < end;) {
        /* Divide once for each plane of dimensions 0 and 1. */
        i64 offsets[RG_MAP_OPERAND_COUNT] = {0}, column = 0, row = 0;
        for (i64 d = 0, rest = index; rest != 0; d++) {
            const i64 quotient = rest / params->dimensions[d].size,
                      coordinate = rest - quotient * params->dimensions[d].size;
            column = d == 0 ? coordinate : column;
            row = d == 1 ? coordinate : row;
            RG_UNROLLED
            for (int i = 0; i < RG_MAP_OPERAND_COUNT; i++)
                offsets[i] += coordinate * params->dimensions[d].strides[i];
            rest = quotient;
        }
        for (; row < rows.size && index < end; row++, column = 0) {
#define INPUT_ROW(is_used, data, operand, value, element_size)                                     \
    get_input_row((is_used) ? (data) : 0, offsets[operand],                                        \
                  (is_used) ? columns.strides[operand] : 0, value, element_size)
            const operand_rows operands = {output + offsets[RG_OPERAND_OUTPUT],
                                           columns.strides[RG_OPERAND_OUTPUT],
                                           rg_min(columns.size - column, end - index),
                                           INPUT_ROW(uses_a, a, RG_OPERAND_A, constants.a, size),
                                           INPUT_ROW(uses_b, b, RG_OPERAND_B, constants.b, size),
                                           INPUT_ROW(uses_mask, mask, RG_OPERAND_MASK, 0, 1)};
            compute_row(task, op, &constants, operands, size);
            index += operands.length;
            RG_UNROLLED
            for (int i = 0; i < RG_MAP_OPERAND_COUNT; i++)
                offsets[i] += rows.strides[i] - column * columns.strides[i];
        }
    }
}

#define OPERAND_BUFFERS(ARRAY, INTEGERS)                                                           \
    ARRAY(u8, output) ARRAY(const u8, a) ARRAY(const u8, b) ARRAY(const u8, mask)
#define test_key_range_buffers OPERAND_BUFFERS
#define compare_elements_buffers OPERAND_BUFFERS
#define choose_elements_buffers OPERAND_BUFFERS
#define fill_masked_buffers OPERAND_BUFFERS
#define store_changed_buffers OPERAND_BUFFERS

#define DEFINE_KERNEL(name, op)                                                                    \
    typedef rg_cpu_elementwise_params name##_params;                                               \
    RG_CPU_KERNEL(name, ELEMENT_SIZE, RG_ELEMENT_SIZES)                                            \
    {                                                                                              \
        compute_task(task, op, params, output, a, b, mask, ELEMENT_SIZE);                          \
    }

DEFINE_KERNEL(test_key_range, RG_ELEMENTWISE_TEST_RANGE)
DEFINE_KERNEL(compare_elements, RG_ELEMENTWISE_COMPARE)
DEFINE_KERNEL(choose_elements, RG_ELEMENTWISE_CHOOSE)
DEFINE_KERNEL(fill_masked, RG_ELEMENTWISE_FILL_MASKED)
DEFINE_KERNEL(store_changed, RG_ELEMENTWISE_STORE_CHANGED)
