/* Threshold and Bernoulli masks. The kernels check lengths themselves, but not offsets. */
#include "cl/common/params/score_mask.h"
#include "cl/gpu/block/scores.h"

RG_INLINE bool is_above_threshold(const long *threshold_key, uint index, ulong bits)
{
    return rg_is_key_above(rg_make_score_key(bits, DTYPE), *threshold_key, DTYPE);
}

RG_DEFINE_SCORE_LOOP(mark_tile, const long, is_above_threshold, RG_GPU_SCORE_VECTOR_COUNT)

/* Contiguous scores with no padding. A work-group takes one tile. */
RG_GPU_KERNEL mark_threshold_tiles(RG_BUFFER(uchar, mask), RG_BUFFER(const uchar, scores),
                                   const rg_score_mask_params params, RG_STATUS_PARAMETERS)
{
    RG_BIND(mask);
    RG_BIND(scores);
    if (rg_begin_kernel(status_buffer, &launch_info).is_skipped)
        return;
    const long tile_length = RG_GPU_SCORE_VECTOR_COUNT * GROUP_SIZE * VECTOR_LENGTH;
    const long begin = GROUP_ID * tile_length, threshold_key = params.threshold_key;
    mark_tile(&threshold_key, mask + begin, scores + begin * SCORE_SIZE,
              (uint)min(tile_length, params.element_count - begin));
}

/* In the other kernels a work-item takes consecutive elements: whole vectors, and whole counters.
 */
#define ITEM_COUNT RG_GPU_MARK_ITEM_COUNT(SCORE_SIZE)

RG_INLINE long find_row(const rg_score_mask_params *params, rg_integers bounds, long element)
{
    return params->rows.kind != RG_ROWS_PACKED && params->element_count <= UINT_MAX
               ? rg_divide_32((uint)element, params->width_divisor)
               : rg_find_score_row(&params->rows, bounds, element);
}

/* The draws of the counter that holds `column`. */
RG_INLINE void generate_column_draws(uint *draws, const rg_bernoulli *bernoulli, long row_index,
                                     ulong column)
{
    rg_generate_draws(draws, bernoulli->seed, column / 4, bernoulli->first_row + (ulong)row_index);
}

/* draws[shift], with constant indices so that the draws stay in registers. */
RG_INLINE uint get_draw(const uint *draws, uint shift)
{
    const uint first = draws[0], second = draws[1], third = draws[2], fourth = draws[3];
    const uint low = shift & 1 ? second : first, high = shift & 1 ? fourth : third;
    return shift & 2 ? high : low;
}

RG_INLINE bool is_selected(const rg_score_mask_params *params, ulong bits, uint draw,
                           bool is_bernoulli)
{
    const float inverse_temperature = params->bernoulli.inverse_temperature;
    return is_bernoulli ? rg_is_bernoulli_success(bits, draw, inverse_temperature,
                                                  inverse_temperature != 1, DTYPE)
                        : is_above_threshold(&params->threshold_key, 0, bits);
}

/* The mask of ITEM_COUNT valid elements of one row, whose scores are aligned. */
RG_INLINE ulong mark_vector(const rg_score_mask_params *params, __global const uint4 *scores,
                            long row_index, ulong column, bool is_bernoulli)
{
    const uint4 low = scores[0], high = SCORE_SIZE == 8 ? scores[1] : low;
    const uint shift = (uint)column % 4;
    uint draws[12] = {0};
    RG_EACH_ITEM (i, ITEM_COUNT / 4 + 1) {
        if (is_bernoulli && (i < ITEM_COUNT / 4 || shift != 0))
            generate_column_draws(draws + 4 * i, &params->bernoulli, row_index, column + 4 * i);
    }
    ulong bytes = 0;
    RG_EACH_ITEM (i, ITEM_COUNT) {
        const ulong bits = rg_get_vector_score(i < VECTOR_LENGTH ? low : high, i % VECTOR_LENGTH);
        bytes |= (ulong)is_selected(params, bits, get_draw(draws + i, shift), is_bernoulli)
                 << 8 * i;
    }
    return bytes;
}

/* An element of the mask, and its row. */
typedef struct element_position {
    long row_index;
    rg_score_row row;
    ulong column; /* of its draw */
    __global const uchar *score;
} element_position;

RG_INLINE element_position locate_element(const rg_kernel_status *status,
                                          const rg_score_mask_params *params,
                                          __global const uchar *scores, rg_integers bounds,
                                          rg_integers first_columns, long element)
{
    element_position position;
    position.row_index = find_row(params, bounds, element);
    position.row = rg_get_score_row(&params->rows, bounds, position.row_index);
    position.column = rg_get_first_column(&params->bernoulli, first_columns, position.row_index) +
                      (ulong)(element - position.row.begin);
    position.score = scores + (element + position.row.score_offset) * SCORE_SIZE;
    if (element == position.row.padded_begin)
        rg_check_row_length(status, &params->rows, bounds, position.row_index);
    return position;
}

RG_INLINE void mark_elements(const rg_kernel_status *status, const rg_score_mask_params *params,
                             __global uchar *mask, __global const uchar *scores, rg_integers bounds,
                             rg_integers first_columns, bool is_bernoulli)
{
    const long first = ((long)GROUP_ID * GROUP_SIZE + LOCAL_ID) * ITEM_COUNT;
    const long end = first + ITEM_COUNT;
    if (status->is_skipped || first >= params->element_count)
        return;
    element_position position =
        locate_element(status, params, scores, bounds, first_columns, first);
    if (first >= position.row.begin && end <= position.row.end &&
        (size_t)position.score % 16 == 0) {
        const ulong bytes = mark_vector(params, (__global const uint4 *)position.score,
                                        position.row_index, position.column, is_bernoulli);
        rg_store_mask_bytes(mask + first, bytes, ITEM_COUNT);
        return;
    }
    if (end <= position.row.begin ||
        (first >= position.row.end && end <= position.row.padded_end)) {
        rg_store_mask_bytes(mask + first, 0, ITEM_COUNT);
        return;
    }
#pragma unroll 1
    for (long element = first; element < min(end, params->element_count); element++) {
        position = locate_element(status, params, scores, bounds, first_columns, element);
        uint draws[4] = {0};
        if (is_bernoulli)
            generate_column_draws(draws, &params->bernoulli, position.row_index, position.column);
        mask[element] = element >= position.row.begin && element < position.row.end &&
                        is_selected(params, rg_load(position.score, 0, SCORE_SIZE),
                                    get_draw(draws, (uint)position.column % 4), is_bernoulli);
    }
}

RG_GPU_KERNEL mark_threshold(RG_BUFFER(uchar, mask), RG_BUFFER(const uchar, scores),
                             RG_INTEGER_BUFFER(bounds), const rg_score_mask_params params,
                             RG_STATUS_PARAMETERS)
{
    RG_BIND(mask);
    RG_BIND(scores);
    RG_BIND_INTEGERS(bounds);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const rg_integers no_columns = {0, false};
    mark_elements(&status, &params, mask, scores, bounds, no_columns, false);
}

RG_GPU_KERNEL mark_bernoulli(RG_BUFFER(uchar, mask), RG_BUFFER(const uchar, logprobs),
                             RG_INTEGER_BUFFER(bounds), RG_INTEGER_BUFFER(first_columns),
                             const rg_score_mask_params params, RG_STATUS_PARAMETERS)
{
    RG_BIND(mask);
    RG_BIND(logprobs);
    RG_BIND_INTEGERS(bounds);
    RG_BIND_INTEGERS(first_columns);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    mark_elements(&status, &params, mask, logprobs, bounds, first_columns, true);
}
