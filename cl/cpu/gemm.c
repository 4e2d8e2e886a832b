/* The host's matrix products: output = x times the transpose of the weights, plus an optional bias.
 * Items and columns are those of the output. This file is not an OpenCL program. */
#include "cl/common/params/gemm.h"
#include "cl/common/numeric.h"
#include "cl/cpu/kernel.h"

typedef float float_vector __attribute__((vector_size(RG_VECTOR_BYTES)));
typedef double double_vector __attribute__((vector_size(RG_VECTOR_BYTES)));

/* Products need only agree within rounding, so here alone multiplications and additions are fused.
 */
#if RG_VECTOR_BYTES == 64
#include <immintrin.h>
#define FMA_float _mm512_fmadd_ps
#define FMA_double _mm512_fmadd_pd
#elif RG_VECTOR_BYTES == 32 && defined(__FMA__)
#include <immintrin.h>
#define FMA_float _mm256_fmadd_ps
#define FMA_double _mm256_fmadd_pd
#elif defined(__aarch64__)
#include <arm_neon.h>
#define FMA_float(a, b, c) vfmaq_f32(c, a, b)
#define FMA_double(a, b, c) vfmaq_f64(c, a, b)
#else
#define FMA_float(a, b, c) ((a) * (b) + (c))
#define FMA_double FMA_float
#endif

/* Tiles are as large as keeps every sum in one of 32 or 16 vector registers. */
#if RG_VECTOR_BYTES == 64 || defined(__aarch64__)
#define PANEL_TILE_VECTORS 4
#define DOT_TILE_ROWS 4
#else
#define PANEL_TILE_VECTORS 2
#define DOT_TILE_ROWS 3
#endif
#define PANEL_TILE_ROWS RG_GEMM_PANEL_TILE_ROWS
#define DOT_TILE_COLUMNS RG_GEMM_DOT_TILE_COLUMNS
#define DEPTH_BLOCK 512 /* so that a block of a panel stays in the cache */

#define EACH_SUM(row_count, column_count)                                                          \
    RG_UNROLLED                                                                                    \
    for (int r = 0; r < (row_count); r++)                                                          \
        RG_UNROLLED                                                                                \
    for (int c = 0; c < (column_count); c++)

/* Strides are in bytes. The addend is the bias, with a stride of 0, or the output itself. */
typedef struct {
    u8 *output;
    const u8 *addend, *x, *weights;
    i64 output_stride, addend_stride, x_stride;
    i64 row_count, row_bytes, depth;
} gemm_tile;

/* Subtracting a zero vector broadcasts a number, and keeps the sign of -0.0. */
#define MULTIPLY_PANEL_TILE(Real)                                                                  \
    Real##_vector sums[PANEL_TILE_ROWS][PANEL_TILE_VECTORS];                                       \
    EACH_SUM(PANEL_TILE_ROWS, vector_count)                                                        \
    sums[r][c] = (Real##_vector)RG_VECTOR_AT(addend + r * addend_stride + c * RG_VECTOR_BYTES);    \
    EACH_SUM(PANEL_TILE_ROWS, vector_count)                                                        \
    rg_prefetch(output + r * output_stride + c * RG_VECTOR_BYTES);                                 \
    for (i64 d = 0; d < tile.depth; d++) {                                                         \
        const u8 *weights = tile.weights + d * RG_GEMM_PANEL_BYTES;                                \
        EACH_SUM(PANEL_TILE_ROWS, vector_count)                                                    \
        sums[r][c] =                                                                               \
            FMA_##Real(((const Real *)x[r])[d] - (Real##_vector){0},                               \
                       (Real##_vector)RG_VECTOR_AT(weights + c * RG_VECTOR_BYTES), sums[r][c]);    \
    }                                                                                              \
    EACH_SUM(PANEL_TILE_ROWS, vector_count)                                                        \
    RG_VECTOR_AT(output + r * output_stride + c * RG_VECTOR_BYTES) = (rg_simd)sums[r][c];

/* Reads and writes whole vectors of all PANEL_TILE_ROWS rows. Rows past row_count repeat the last.
 */
RG_INLINE void multiply_full_tile(gemm_tile tile, int vector_count, int dtype)
{
    u8 *output = tile.output;
    const u8 *addend = tile.addend, *x[PANEL_TILE_ROWS];
    const i64 output_stride = tile.output_stride, addend_stride = tile.addend_stride;
    RG_UNROLLED
    for (int r = 0; r < PANEL_TILE_ROWS; r++)
        x[r] = tile.x + rg_min(r, tile.row_count - 1) * tile.x_stride;
    if (dtype == RG_FLOAT32) {
        MULTIPLY_PANEL_TILE(float)
    } else {
        MULTIPLY_PANEL_TILE(double)
    }
}

RG_INLINE void multiply_partial_tile(gemm_tile tile, int vector_count, int dtype)
{
    rg_simd buffer[PANEL_TILE_ROWS][PANEL_TILE_VECTORS];
    gemm_tile buffered = tile;
    buffered.output = (u8 *)buffer;
    buffered.output_stride = sizeof buffer[0];
    if (tile.addend_stride != 0) {
        memset(buffer, 0, sizeof buffer);
        for (i64 r = 0; r < tile.row_count; r++)
            rg_write_cached((u8 *)buffer[r], tile.addend + r * tile.addend_stride, rg_splat(0),
                            tile.row_bytes, true);
        buffered.addend = buffered.output;
        buffered.addend_stride = buffered.output_stride;
    }
    multiply_full_tile(buffered, vector_count, dtype);
    for (i64 r = 0; r < tile.row_count; r++)
        rg_write_cached(tile.output + r * tile.output_stride, (u8 *)buffer[r], rg_splat(0),
                        tile.row_bytes, true);
}

/* All rows of one column of tiles. Whole vectors may be written to the first full_row_count rows.
 */
RG_INLINE void multiply_tile_column(gemm_tile tile, i64 full_row_count, int vector_count, int dtype)
{
    const i64 row_count = tile.row_count;
    for (i64 row = 0; row < row_count; row += PANEL_TILE_ROWS) {
        if (row + PANEL_TILE_ROWS <= full_row_count) {
            tile.row_count = PANEL_TILE_ROWS;
            multiply_full_tile(tile, vector_count, dtype);
        } else {
            tile.row_count = rg_min(row_count - row, PANEL_TILE_ROWS);
            multiply_partial_tile(tile, vector_count, dtype);
        }
        tile.output += PANEL_TILE_ROWS * tile.output_stride;
        tile.addend += PANEL_TILE_ROWS * tile.addend_stride;
        tile.x += PANEL_TILE_ROWS * tile.x_stride;
    }
}

#define GEMM_BUFFERS(ARRAY, INTEGERS)                                                              \
    ARRAY(u8, output) ARRAY(const u8, x) ARRAY(const u8, weights) ARRAY(const u8, bias)

/* Outer products with packed weights. A task's columns start at a panel.
 *
 * Tiles run from right to left. So if a task has whole rows and one block of depth, the last tile
 * of a row may write whole vectors: what it overwrites of the following rows is written later. */
typedef rg_gemm_params multiply_panels_params;
#define multiply_panels_buffers GEMM_BUFFERS
RG_CPU_KERNEL(multiply_panels, DTYPE, RG_REAL_TYPES)
{
    const i64 element_size = rg_element_size(DTYPE), depth = params->depth;
    const i64 tile_bytes = PANEL_TILE_VECTORS * RG_VECTOR_BYTES;
    gemm_tile tile = {.output_stride = task->grid->column_count * element_size,
                      .x_stride = depth * element_size,
                      .row_count = task->end - task->begin};
    const bool may_overrun = task->grid->column_task_count == 1 && depth <= DEPTH_BLOCK;
    const i64 overrun_row_count =
        may_overrun ? tile.row_count - rg_ceil_div(tile_bytes, tile.output_stride) : 0;
    for (i64 top = 0; top < depth; top += DEPTH_BLOCK) {
        tile.depth = rg_min(depth - top, DEPTH_BLOCK);
        tile.x = x + task->begin * tile.x_stride + top * element_size;
        tile.addend_stride = top > 0 ? tile.output_stride : 0;
        for (i64 right = task->column_end * element_size; right > task->column_begin * element_size;
             right -= tile.row_bytes) {
            const bool is_wide = (right - 1) % tile_bytes >= tile_bytes / 2;
            const i64 full_bytes = is_wide ? tile_bytes : RG_VECTOR_BYTES,
                      left = (right - 1) / full_bytes * full_bytes;
            tile.row_bytes = right - left;
            tile.weights = weights +
                           (left / RG_GEMM_PANEL_BYTES * depth + top) * RG_GEMM_PANEL_BYTES +
                           left % RG_GEMM_PANEL_BYTES;
            tile.output = output + task->begin * tile.output_stride + left;
            rg_simd padded_bias[PANEL_TILE_VECTORS] = {{0}};
            if (bias)
                memcpy(padded_bias, bias + left, (size_t)tile.row_bytes);
            tile.addend = top > 0 ? tile.output : (const u8 *)padded_bias;
            const i64 full_row_count =
                tile.row_bytes == full_bytes ? tile.row_count : overrun_row_count;
            if (is_wide)
                multiply_tile_column(tile, full_row_count, PANEL_TILE_VECTORS, DTYPE);
            else
                multiply_tile_column(tile, full_row_count, 1, DTYPE);
        }
    }
}

/* The last `bytes` of a row, fewer than a vector, in lanes that are the same for every row. */
RG_INLINE rg_simd load_row_tail(const u8 *row, i64 row_bytes, i64 bytes)
{
#if RG_VECTOR_BYTES == 64
    return rg_load_partial(row + row_bytes - bytes, bytes);
#else
    /* The row holds a whole vector, so load its last one and clear the lanes already summed. */
    static const i32 lane_masks[16] = {0, 0, 0, 0, 0, 0, 0, 0, -1, -1, -1, -1, -1, -1, -1, -1};
    return RG_VECTOR_AT(row + row_bytes - RG_VECTOR_BYTES) &
           RG_VECTOR_AT((const u8 *)lane_masks + 32 - RG_VECTOR_BYTES + bytes);
#endif
}

#define DEFINE_ADD_LANES(Real)                                                                     \
    RG_INLINE Real add_lanes_##Real(Real##_vector vector)                                          \
    {                                                                                              \
        typedef Real quad_word __attribute__((vector_size(16)));                                   \
        union {                                                                                    \
            Real##_vector whole;                                                                   \
            quad_word parts[RG_VECTOR_BYTES / 16];                                                 \
        } lanes = {vector};                                                                        \
        quad_word sum = lanes.parts[0];                                                            \
        RG_UNROLLED                                                                                \
        for (int i = 1; i < RG_VECTOR_BYTES / 16; i++)                                             \
            sum += lanes.parts[i];                                                                 \
        const int last = 16 / sizeof(Real) - 1;                                                    \
        return last == 1 ? sum[0] + sum[1] : (sum[0] + sum[last - 1]) + (sum[1] + sum[last]);      \
    }
DEFINE_ADD_LANES(float)
DEFINE_ADD_LANES(double)

#define ADD_PRODUCTS(Real, LOAD)                                                                   \
    EACH_SUM(row_count, DOT_TILE_COLUMNS)                                                          \
    sums[r][c] = FMA_##Real((Real##_vector)LOAD(tile.x + r * bytes),                               \
                            (Real##_vector)LOAD(weights[c]), sums[r][c]);
#define LOAD_VECTOR(row) RG_VECTOR_AT((row) + offset)
#define LOAD_TAIL(row) load_row_tail(row, bytes, bytes - offset)

#define MULTIPLY_DOT_TILE(Real)                                                                    \
    Real##_vector sums[DOT_TILE_ROWS][DOT_TILE_COLUMNS];                                           \
    EACH_SUM(row_count, DOT_TILE_COLUMNS) sums[r][c] = (Real##_vector){0};                         \
    i64 offset = 0;                                                                                \
    for (; offset + RG_VECTOR_BYTES <= bytes; offset += RG_VECTOR_BYTES)                           \
        ADD_PRODUCTS(Real, LOAD_VECTOR)                                                            \
    if (offset < bytes)                                                                            \
        ADD_PRODUCTS(Real, LOAD_TAIL)                                                              \
    EACH_SUM(row_count, DOT_TILE_COLUMNS)                                                          \
    {                                                                                              \
        if (c * (i64)sizeof(Real) < tile.row_bytes)                                                \
            ((Real *)(tile.output + r * tile.output_stride))[c] =                                  \
                add_lanes_##Real(sums[r][c]) + (tile.addend ? ((const Real *)tile.addend)[c] : 0); \
    }

/* A partial tile repeats the last row of the weights. */
RG_INLINE void multiply_dot_tile(gemm_tile tile, int row_count, int dtype)
{
    const i64 bytes = tile.x_stride, column_count = tile.row_bytes / rg_element_size(dtype);
    const u8 *weights[DOT_TILE_COLUMNS];
    RG_UNROLLED
    for (int c = 0; c < DOT_TILE_COLUMNS; c++)
        weights[c] = tile.weights + rg_min(c, column_count - 1) * bytes;
    if (dtype == RG_FLOAT32) {
        MULTIPLY_DOT_TILE(float)
    } else {
        MULTIPLY_DOT_TILE(double)
    }
}

/* Dot products with the row-major weights, for too few rows to amortise packing. Rows of x have at
 * least 32 bytes. */
typedef rg_gemm_params multiply_rows_params;
#define multiply_rows_buffers GEMM_BUFFERS
RG_CPU_KERNEL(multiply_rows, DTYPE, RG_REAL_TYPES)
{
    const i64 element_size = rg_element_size(DTYPE);
    gemm_tile tile = {.output_stride = task->grid->column_count * element_size,
                      .x_stride = params->depth * element_size};
    for (i64 column = task->column_begin; column < task->column_end; column += DOT_TILE_COLUMNS) {
        tile.weights = weights + column * tile.x_stride;
        tile.addend = bias ? bias + column * element_size : NULL;
        tile.row_bytes = rg_min(task->column_end - column, DOT_TILE_COLUMNS) * element_size;
        for (i64 row = task->begin; row < task->end; row += DOT_TILE_ROWS) {
            tile.output = output + row * tile.output_stride + column * element_size;
            tile.x = x + row * tile.x_stride;
            if (DOT_TILE_ROWS == 4 && task->end - row >= 4)
                multiply_dot_tile(tile, 4, DTYPE);
            else if (task->end - row >= 3)
                multiply_dot_tile(tile, 3, DTYPE);
            else if (task->end - row == 2)
                multiply_dot_tile(tile, 2, DTYPE);
            else
                multiply_dot_tile(tile, 1, DTYPE);
        }
    }
}
