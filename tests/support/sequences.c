#include "sequences.h"

#include <float.h>

element_ids compute_element_ids(const array *lengths)
{
    const shape s = SHAPE(get_last(compute_offsets(lengths, 0)));
    const element_ids ids = {zeros(RG_INT64, s), zeros(RG_INT64, s)};
    for (int64_t b = 0, i = 0; b < lengths->n; b++) {
        for (int64_t position = 0; position < lengths->ints[b]; position++, i++) {
            ids.segments->ints[i] = b;
            ids.positions->ints[i] = position;
        }
    }
    return ids;
}

array *list_range_positions(const array *starts, const array *lengths)
{
    const element_ids ids = compute_element_ids(lengths);
    for (int64_t i = 0; i < ids.positions->n; i++)
        ids.positions->ints[i] += starts->ints[ids.segments->ints[i]];
    return ids.positions;
}

convertible_rows random_convertible_rows(int64_t row_count, shape row_shape)
{
    const shape s = concat_shapes(SHAPE(row_count), row_shape);
    if (!one_in(4)) {
        const array *rows = random_array(random_type(), s);
        return (convertible_rows){rows, rows};
    }
    const rg_dtype from = one_in(2) ? RG_UINT16 : random_type();
    const rg_dtype to = one_in(2) ? random_index_type() : random_type();
    int64_t low = -128, high = 65535;
    for (int i = 0; i < 2; i++) {
        const rg_dtype type = i ? to : from;
        const int64_t limit = type == RG_BOOL                                 ? 1
                              : is_float(type) || !can_represent(type, 65535) ? 127
                                                                              : 65535;
        high = limit < high ? limit : high;
        low = is_float(type) || is_signed(type) ? low : 0;
    }
    const array *values = random_ints(s, low, high);
    return (convertible_rows){convert_array(values, from), convert_array(values, to)};
}

const rg_tensor *make_sequence_list(const array *values, const array *offsets)
{
    const shape row_shape = slice_shape(values->shape, 1, values->shape.rank);
    rg_tensor *list = allocate_scratch(offsets->n * (int64_t)sizeof *list);
    const rg_tensor *whole = one_in(2) ? make_input(values) : NULL;
    for (int64_t b = 0; b + 1 < offsets->n; b++) {
        const int64_t begin = offsets->ints[b], end = offsets->ints[b + 1];
        array *item = reshape_array(values, concat_shapes(SHAPE(end - begin), row_shape));
        item->bytes += begin * values->row * get_element_size(values->type);
        list[b] = whole ? rg_tensor_slice(whole, 0, begin, end) : *make_input(item);
    }
    return list;
}

const rg_tensor *make_per_sequence_input(array **values, int64_t count, int64_t low, int64_t high,
                                         int64_t absent)
{
    if (one_in(2)) {
        *values = random_ints(SHAPE(count), low, high);
        return make_integer_input(*values);
    }
    const bool is_absent = one_in(3);
    const int64_t value = is_absent ? absent : random_between(low, high);
    *values = zeros(RG_INT64, SHAPE(count));
    for (int64_t i = 0; i < count; i++)
        (*values)->ints[i] = value;
    return is_absent ? NULL : make_integer_input(random_ints(SCALAR, value, value));
}

rg_attention_options random_attention_options(void)
{
    rg_attention_options options = RG_ATTENTION_DEFAULTS;
    options.causal = (rg_causal)random_between(0, 2);
    options.window_left = ONE_OF(-1, -1, 0, 1, 20, INT64_MAX);
    options.window_right = ONE_OF(-1, -1, 0, 2, 20, INT64_MAX);
    return options;
}

bool is_key_visible(const rg_attention_options *options, int64_t q, int64_t query_count, int64_t k,
                    int64_t key_count)
{
    const int64_t distance =
        k - q - (options->causal == RG_CAUSAL_BOTTOM_RIGHT ? key_count - query_count : 0);
    return (options->causal == RG_CAUSAL_NONE || distance <= 0) &&
           (options->window_left < 0 || -distance <= options->window_left) &&
           (options->window_right < 0 || distance <= options->window_right);
}

array *compute_attention_mask(shape s, const array *query_lengths, const array *key_lengths,
                              const rg_attention_options *options)
{
    array *mask = zeros(RG_BOOL, s);
    for (int64_t b = 0, first_query = 0, first_key = 0; b < query_lengths->n; b++) {
        const int64_t query_count = query_lengths->ints[b], key_count = key_lengths->ints[b];
        for (int64_t q = 0; q < query_count; q++)
            for (int64_t k = 0; k < key_count; k++)
                mask->bytes[(first_query + q) * mask->row + first_key + k] =
                    is_key_visible(options, q, query_count, k, key_count);
        first_query += query_count;
        first_key += key_count;
    }
    return mask;
}

array *to_random_attention_type(const array *mask)
{
    if (one_in(2))
        return convert_array(mask, random_mask_type());
    static const double lowest[] = {-65504, -0x1.fep127, -FLT_MAX, -DBL_MAX};
    array *additive = zeros((rg_dtype)random_between(RG_FLOAT16, RG_FLOAT64), mask->shape);
    for (int64_t i = 0; i < mask->n; i++)
        set_number(additive, i, mask->bytes[i] ? 0 : lowest[additive->type - RG_FLOAT16]);
    return additive;
}
