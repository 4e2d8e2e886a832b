#include "layouts.h"

rg_tuple *parse_tuple(const char *text)
{
    rg_tuple *t = text ? allocate_scratch(sizeof *t) : NULL;
    if (t)
        ASSERT_OK(rg_layout_parse, t, text);
    return t;
}

rg_layout *parse_layout(const char *text, rg_order order)
{
    rg_layout *layout = allocate_scratch(sizeof *layout);
    ASSERT_OK(rg_layout_from_text, layout, text, order);
    return layout;
}

const char *format_tuple(const rg_tuple *t)
{
    char *text = allocate_scratch(RG_LAYOUT_TEXT);
    ASSERT_OK(rg_layout_format, text, RG_LAYOUT_TEXT, t);
    return text;
}

const char *format_layout(const rg_layout *layout)
{
    char *text = allocate_scratch(RG_LAYOUT_TEXT);
    ASSERT_OK(rg_layout_to_text, text, RG_LAYOUT_TEXT, layout);
    return text;
}

int64_t compute_size(const rg_layout *layout)
{
    int64_t size = 1;
    for (int i = 0; i < layout->shape.leaves; i++)
        size *= layout->shape.leaf[i];
    return size;
}

int64_t compute_offset(const rg_layout *layout, int64_t index)
{
    const int leaves = layout->shape.leaves;
    int64_t offset = 0;
    for (int i = 0; i < leaves; i++) {
        const int position = layout->order == RG_LEX ? leaves - 1 - i : i;
        const int64_t extent = layout->shape.leaf[position];
        const int64_t digit = i + 1 < leaves ? (index % extent + extent) % extent : index;
        offset += digit * layout->stride.leaf[position];
        index = (index - digit) / extent;
    }
    return offset;
}

rg_order random_order(void)
{
    return one_in(2) ? RG_LEX : RG_COLEX;
}

rg_tuple random_nesting(int count, const int64_t *values)
{
    if (count == 1 && one_in(2))
        return rg_tuple_int(values[0]);
    rg_tuple *modes = allocate_scratch(count * (int64_t)sizeof *modes);
    int rank = 0;
    for (int position = 0; position < count; rank++) {
        const int group = one_in(3) ? (int)random_between(1, count - position) : 0;
        modes[rank] =
            group ? rg_tuple_ints(group, values + position) : rg_tuple_int(values[position]);
        position += group ? group : 1;
    }
    return rg_tuple_of(rank, modes);
}

static rg_layout *make_nested_layout(rg_order order, int leaves, const int64_t *extents,
                                     const int64_t *strides)
{
    rg_layout *layout = allocate_scratch(sizeof *layout);
    layout->shape = layout->stride = random_nesting(leaves, extents);
    memcpy(layout->stride.leaf, strides, (size_t)leaves * sizeof *strides);
    layout->order = order;
    return layout;
}

rg_layout *random_layout(rg_order order, int leaves, int64_t min_stride)
{
    int64_t extents[RG_TUPLE_MAX_LEAVES], strides[RG_TUPLE_MAX_LEAVES];
    leaves = (int)random_between(1, leaves);
    for (int i = 0; i < leaves; i++) {
        extents[i] = ONE_OF(1, 2, 2, 3, 4, 4, 6, 8);
        strides[i] = one_in(2) ? random_between(min_stride, 24) : ONE_OF(1, 2, 4, 8, 12, 16);
    }
    return make_nested_layout(order, leaves, extents, strides);
}

rg_layout *random_injective_layout(rg_order order, int leaves, const int64_t *extents, bool gaps)
{
    int64_t strides[RG_TUPLE_MAX_LEAVES] = {0}, span = 1;
    for (int assigned_count = 0; assigned_count < leaves;) {
        const int64_t position = random_between(0, leaves - 1);
        if (strides[position] == 0) {
            strides[position] = span * (gaps && one_in(3) ? random_between(2, 3) : 1);
            span = strides[position] * (extents[position] ? extents[position] : 1);
            assigned_count++;
        }
    }
    return make_nested_layout(order, leaves, extents, strides);
}
