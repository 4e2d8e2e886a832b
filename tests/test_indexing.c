/* Advanced indexing, gathers and scatters. Each oracle lists, for every element of the result, the
 * flat position in `x` that it reads or writes. */
#include "support/harness.h"
#include "support/large.h"

typedef struct expression {
    shape x;
    int count;
    rg_index_entry entries[RG_MAX_RANK];
    const array *coords[RG_MAX_RANK]; /* for each dimension of x: what indexes it, or NULL */
    rg_index_plan plan;
} expression;

static array *random_indices(shape s, int64_t size)
{
    return random_ints(s, one_in(2) ? -size : 0, size - 1);
}

/* A mask with exactly `count` true elements, and the coordinates that it stands for. */
static void add_mask(expression *e, int first, int rank, int64_t count)
{
    array *mask = zeros(random_mask_type(), slice_shape(e->x, first, first + rank));
    for (int64_t i = 0, remaining = count; i < mask->n; i++)
        if (random_between(1, mask->n - i) <= remaining && remaining-- > 0)
            mask->bytes[i] = (unsigned char)ONE_OF(1, 1, 0x80);
    const array *positions = find_true_positions(mask, false);
    for (int d = 0; d < rank; d++) {
        array *coords = clone_array(positions);
        const int64_t step = count_elements(slice_shape(mask->shape, d + 1, rank));
        for (int64_t i = 0; i < count; i++)
            coords->ints[i] = positions->ints[i] / step % mask->shape.dims[d];
        e->coords[first + d] = coords;
    }
    e->entries[e->count] = (rg_index_entry){make_input(mask), true};
}

static shape compute_index_shape(const expression *e)
{
    shape index_shape = SCALAR;
    for (int d = 0; d < e->x.rank; d++) {
        const shape s = e->coords[d] ? e->coords[d]->shape : SCALAR;
        while (index_shape.rank < s.rank)
            index_shape = concat_shapes(SHAPE(1), index_shape);
        for (int i = 1; i <= s.rank; i++)
            if (s.dims[s.rank - i] != 1)
                index_shape.dims[index_shape.rank - i] = s.dims[s.rank - i];
    }
    return index_shape;
}

static void compute_expected_plan(expression *e)
{
    rg_index_plan *plan = &e->plan;
    const shape index_shape = compute_index_shape(e);
    int group_count = 0;
    for (int d = e->x.rank - 1; d >= 0; d--) {
        if (e->coords[d] && (d == 0 || !e->coords[d - 1]))
            plan->index_start = group_count++ ? 0 : d;
    }
    plan->adjacent = group_count == 1;
    plan->index_rank = index_shape.rank;
    memcpy(plan->out_shape + plan->index_start, index_shape.dims,
           (size_t)index_shape.rank * sizeof *index_shape.dims);
    int whole_count = 0;
    for (int d = 0; d < e->x.rank; d++) {
        plan->dim_map[d] =
            e->coords[d] ? -1
                         : whole_count + (whole_count < plan->index_start ? 0 : index_shape.rank);
        if (!e->coords[d]) {
            plan->out_shape[plan->dim_map[d]] = e->x.dims[d];
            whole_count++;
        }
    }
    plan->out_rank = whole_count + index_shape.rank;
}

static expression random_expression(void)
{
    const int rank = one_in(12) ? (int)random_between(6, RG_MAX_RANK) : (int)random_between(1, 4);
    const int64_t max_index_count = ONE_OF(4, 40, get_row_limit(SCALAR) / 10);
    const shape index_shape =
        random_shape((int)random_between(0, rank > 13 ? 1 : 3), max_index_count);
    expression e = {.x = random_shape(rank, 4 * get_row_limit(SCALAR) / (max_index_count + 20))};
    const int covered_rank = (int)random_between(one_in(10) ? 0 : 1, rank);
    memset(e.plan.ix_map, -1, sizeof e.plan.ix_map);
    for (int d = 0; d < covered_rank; e.count++) {
        const int span = (int)random_between(1, covered_rank - d < 3 ? covered_rank - d : 3),
                  first = d;
        const int64_t count =
            index_shape.rank && !one_in(8) ? index_shape.dims[index_shape.rank - 1] : 1;
        if (e.x.dims[d] == 0 || one_in(3)) {
            d++;
            continue;
        }
        if (one_in(3) && count <= count_elements(slice_shape(e.x, d, d + span))) {
            add_mask(&e, d, span, count);
            d += span;
        } else {
            e.coords[d] = random_indices(random_broadcast_shape(index_shape), e.x.dims[d]);
            e.entries[e.count].tensor = make_integer_input(e.coords[d++]);
        }
        for (int i = first; i < d; i++)
            e.plan.ix_map[i] = e.count;
    }
    compute_expected_plan(&e);
    return e;
}

static array *compute_positions(const expression *e)
{
    const rg_index_plan *plan = &e->plan;
    const shape index_shape = compute_index_shape(e);
    shape out = {plan->out_rank, {0}};
    memcpy(out.dims, plan->out_shape, sizeof out.dims);
    const int64_t inner =
        count_elements(slice_shape(out, plan->index_start + index_shape.rank, out.rank));
    array *positions = zeros(RG_INT64, out);
    for (int64_t i = 0; i < positions->n; i++) {
        int64_t coord[RG_MAX_RANK] = {0};
        unravel_index(coord, out, i);
        for (int d = 0; d < e->x.rank; d++) {
            const array *c = e->coords[d];
            const int64_t index =
                c ? c->ints[get_broadcast_index(c->shape, index_shape,
                                                i / inner % count_elements(index_shape))]
                  : coord[plan->dim_map[d]];
            positions->ints[i] =
                positions->ints[i] * e->x.dims[d] + index + (index < 0 ? e->x.dims[d] : 0);
        }
    }
    return positions;
}

static const rg_tensor *expect_gathered(const array *x, const array *positions)
{
    return expect_output(take_rows(x, x->shape.rank, positions, NULL));
}

typedef struct scatter {
    const rg_tensor *x, *values;
} scatter;

/* Sums of 16-bit floats run in float32, and are rounded once. */
static void apply_scatter(array *x, const array *positions, const array *values, rg_reduction op)
{
    const bool is_widened =
        op == RG_REDUCE_SUM && is_float(x->type) && get_element_size(x->type) == 2;
    array *target = is_widened ? convert_array(x, RG_FLOAT32) : x;
    const array *updates = is_widened ? convert_array(values, RG_FLOAT32) : values;
    for (int64_t i = 0; i < positions->n; i++)
        reduce_element(op, target, positions->ints[i], updates,
                       get_broadcast_index(values->shape, positions->shape, i));
    for (int64_t i = 0; is_widened && i < positions->n; i++)
        set_number(x, positions->ints[i], get_number(target, positions->ints[i]));
    x->any_nan = target->any_nan;
}

/* A target of shape `s`, which is expected to hold the result, and values for the positions. */
static scatter make_scatter(shape s, const array *positions, rg_reduction op)
{
    const rg_dtype type = random_type();
    const shape value_shape = random_broadcast_shape(positions->shape);
    array *x = random_numbers(type, s, one_in(4));
    const array *values = op == RG_REDUCE_LAST ? random_array(type, value_shape)
                                               : random_numbers(type, value_shape, one_in(4));
    const scatter tensors = {make_in_place(x), make_input(values)};
    apply_scatter(x, positions, values, op);
    return tensors;
}

static void index_get(void)
{
    const expression e = random_expression();
    const array *x = random_array(random_type(), e.x);
    RUN(rg_index, expect_gathered(x, compute_positions(&e)), make_input(x), e.entries, e.count);
    verify_tensors();
}

static void index_put(void)
{
    const expression e = random_expression();
    const bool accumulate = one_in(2);
    const scatter s =
        make_scatter(e.x, compute_positions(&e), accumulate ? RG_REDUCE_SUM : RG_REDUCE_LAST);
    RUN(rg_index_put, s.x, e.entries, e.count, s.values, accumulate);
    verify_tensors();
}

static void index_plan(void)
{
    const expression e = random_expression();
    const array *positions = compute_positions(&e);
    rg_context *plan_context = current->placement == ON_DEVICE ? ctx : NULL;
    rg_index_plan plan;
    expect_ok(rg_index_plan_make(plan_context, &plan, e.x.rank, e.x.dims, e.entries, e.count,
                                 &last_error),
              "rg_index_plan_make");
    assert_int_equal(plan.out_rank, e.plan.out_rank);
    assert_int_equal(plan.adjacent, e.plan.adjacent);
    assert_int_equal(plan.index_rank, e.plan.index_rank);
    assert_memory_equal(plan.out_shape, e.plan.out_shape, (size_t)plan.out_rank * sizeof(int64_t));
    assert_memory_equal(plan.dim_map, e.plan.dim_map, (size_t)e.x.rank * sizeof(int));
    assert_memory_equal(plan.ix_map, e.plan.ix_map, (size_t)e.x.rank * sizeof(int));
    if (positions->n > 0) {
        const int64_t i = random_between(0, positions->n - 1);
        int64_t out[RG_MAX_RANK] = {0}, actual[RG_MAX_RANK] = {0}, expected[RG_MAX_RANK] = {0};
        unravel_index(out, positions->shape, i);
        unravel_index(expected, e.x, positions->ints[i]);
        expect_ok(rg_index_plan_in_coord(plan_context, actual, &plan, e.entries, out, &last_error),
                  "rg_index_plan_in_coord");
        assert_memory_equal(actual, expected, sizeof expected);
    }
    verify_tensors();
}

static void plan_checks_coordinates_and_indices(void)
{
    const rg_index_entry entry = {make_input(INTS(-1, 7)), false};
    rg_index_plan plan;
    int64_t coord = 0;
    RUN(rg_index_plan_make, &plan, 1, (int64_t[]){5}, &entry, 1);
    RUN(rg_index_plan_in_coord, &coord, &plan, &entry, (int64_t[]){0});
    assert_int_equal(coord, 4);
    REJECTED(RG_ERROR_INDEX, "7 5", rg_index_plan_in_coord, &coord, &plan, &entry, (int64_t[]){1});
    REJECTED(RG_ERROR_INDEX, "out_coord 2", rg_index_plan_in_coord, &coord, &plan, &entry,
             (int64_t[]){2});
}

static int randomize_axis_sign(int axis, int rank)
{
    return one_in(2) ? axis : axis - rank;
}

static void assert_shape(const rg_tensor *t, shape s)
{
    assert_int_equal(t->rank, s.rank);
    assert_memory_equal(t->shape, s.dims, (size_t)s.rank * sizeof *s.dims);
}

/* One axis of x under an index tensor of this rank, with table rows before and after it. */
static expression random_lookup(int index_rank, int *axis)
{
    const shape outer = one_in(2) ? SCALAR : random_shape((int)random_between(1, 2), 12),
                row_shape = random_row_shape();
    const int64_t limit = get_row_limit(concat_shapes(outer, row_shape));
    const int64_t size = 1 + random_size(one_in(2) ? 6 : limit);
    expression e = {.x = concat_shapes(concat_shapes(outer, SHAPE(size)), row_shape)};
    *axis = outer.rank;
    e.coords[*axis] = random_indices(random_shape(index_rank, limit), size);
    compute_expected_plan(&e);
    return e;
}

static void take(void)
{
    int axis;
    const expression e = random_lookup((int)ONE_OF(0, 1, 1, 1, 2, 3), &axis);
    const array *x = random_array(random_type(), e.x), *positions = compute_positions(&e);
    const rg_tensor *table = make_input(x), *indices = make_integer_input(e.coords[axis]);
    rg_tensor planned;
    assert_int_equal(rg_take_shape(&planned, table, indices, axis, NULL), RG_OK);
    assert_shape(&planned, positions->shape);
    RUN(rg_take, expect_gathered(x, positions), table, indices,
        randomize_axis_sign(axis, e.x.rank));
    verify_tensors();
}

static void index_reduce(void)
{
    int axis;
    const expression e = random_lookup(1, &axis);
    const rg_reduction op =
        (rg_reduction)ONE_OF(RG_REDUCE_SUM, RG_REDUCE_SUM, RG_REDUCE_MIN, RG_REDUCE_MAX);
    const scatter s = make_scatter(e.x, compute_positions(&e), op);
    RUN(rg_index_reduce, s.x, make_integer_input(e.coords[axis]), s.values, op,
        randomize_axis_sign(axis, e.x.rank));
    verify_tensors();
}

static void along_axis(void)
{
    const int rank = (int)random_between(1, 4), axis = (int)random_between(0, rank - 1);
    const shape out = random_shape(rank, get_row_limit(SCALAR) / 4);
    shape x_shape = out, index_shape = out;
    x_shape.dims[axis] = 1 + random_size(one_in(2) ? 4 : 2 * out.dims[axis]);
    if (count_elements(x_shape) > 4 * get_row_limit(SCALAR))
        x_shape.dims[axis] = 2;
    for (int d = 0; d < rank; d++)
        if (d != axis && one_in(5))
            (one_in(2) ? &x_shape : &index_shape)->dims[d] = 1;
    const int64_t size = x_shape.dims[axis];
    const array *indices = random_indices(index_shape, size);

    array *positions = zeros(RG_INT64, out);
    for (int64_t i = 0; i < positions->n; i++) {
        int64_t coord[RG_MAX_RANK] = {0};
        unravel_index(coord, out, i);
        coord[axis] = (indices->ints[get_broadcast_index(index_shape, out, i)] + size) % size;
        for (int d = 0; d < rank; d++)
            positions->ints[i] = positions->ints[i] * x_shape.dims[d] + coord[d] % x_shape.dims[d];
    }
    const array *x = random_array(random_type(), x_shape);
    const rg_tensor *source = make_input(x), *index_tensor = make_integer_input(indices);
    rg_tensor planned;
    assert_int_equal(rg_take_along_axis_shape(&planned, source, index_tensor, axis, NULL), RG_OK);
    assert_shape(&planned, out);
    RUN(rg_take_along_axis, expect_gathered(x, positions), source, index_tensor,
        randomize_axis_sign(axis, rank));
    const scatter s = make_scatter(x_shape, positions, RG_REDUCE_LAST);
    RUN(rg_put_along_axis, s.x, index_tensor, s.values, randomize_axis_sign(axis, rank));
    verify_tensors();
}

/* Update counts on both sides of one tile, short and long rows, and few, many and sparse keys: each
 * combination has its own GPU schedule. */
static void scatter_schedules(void)
{
    const int64_t scale = is_enabled("RAGGED_TEST_SMALL") ? 16 : 1;
    const rg_reduction op = (rg_reduction)ONE_OF(RG_REDUCE_SUM, RG_REDUCE_SUM, RG_REDUCE_SUM,
                                                 RG_REDUCE_MIN, RG_REDUCE_MAX, RG_REDUCE_LAST);
    const int64_t row_length = ONE_OF(1, 1, 8, 33, 256 / scale);
    const int64_t count = ONE_OF(1024, 1025, 2100, row_length == 1 ? 9000 : 1300) / scale;
    const int64_t size = ONE_OF(2, count / 9, count, row_length < 33 ? 20 * count : 3);
    expression e = {.x = SHAPE(size, row_length), .coords = {random_indices(SHAPE(count), size)}};
    compute_expected_plan(&e);
    const scatter s = make_scatter(e.x, compute_positions(&e), op);
    const rg_index_entry entry = {make_integer_input(e.coords[0]), false};
    if (op == RG_REDUCE_LAST)
        RUN(rg_index_put, s.x, &entry, 1, s.values, false);
    else
        RUN(rg_index_reduce, s.x, entry.tensor, s.values, op, 0);
    verify_tensors();
}

/* Rounding after each update would stop at 512 in float16, and at 64 in bfloat16. */
static void half_sums_round_once(void)
{
    const rg_dtype type = (rg_dtype)ONE_OF(RG_FLOAT16, RG_BFLOAT16);
    const int64_t row_length = ONE_OF(1, 3);
    array *x = zeros(type, SHAPE(2, row_length));
    RUN(rg_index_reduce, make_in_place(x), make_input(zeros(RG_INT32, SHAPE(6000))),
        make_input(reshape_array(VECTOR(type, 0.25), SCALAR)), RG_REDUCE_SUM, 0);
    for (int64_t i = 0; i < row_length; i++)
        set_number(x, i, type == RG_FLOAT16 ? 1500 : 1504);
    verify_tensors();
}

/* More index arrays than one GPU launch reads. */
static void many_index_arrays(void)
{
    const int rank = (int)random_between(5, 9);
    const shape index_shape = SHAPE(random_between(1, 3), random_between(1, 20));
    expression e = {.x = {rank, {0}}, .count = rank};
    for (int d = 0; d < rank; d++) {
        e.x.dims[d] = random_between(1, 2);
        e.coords[d] = random_indices(random_broadcast_shape(index_shape), e.x.dims[d]);
        e.entries[d].tensor = make_integer_input(e.coords[d]);
    }
    compute_expected_plan(&e);
    const array *x = random_array(random_type(), e.x), *positions = compute_positions(&e);
    RUN(rg_index, expect_gathered(x, positions), make_input(x), e.entries, rank);
    const scatter s = make_scatter(e.x, positions, RG_REDUCE_LAST);
    RUN(rg_index_put, s.x, e.entries, rank, s.values, false);
    verify_tensors();
}

/* As in NumPy, a rank-0 mask adds a dimension of size 1 or 0, and separates nothing. */
static void rank_0_masks(void)
{
    array *x = reshape_array(FLOATS(1, 2, 3, 4, 5, 6), SHAPE(2, 3));
    const rg_index_entry all = {NULL, false}, columns = {make_input(INTS(2, 0)), false};
    const rg_index_entry true_mask = {make_input(reshape_array(BOOLS(1), SCALAR)), true};
    const rg_index_entry false_mask = {make_input(reshape_array(BOOLS(0), SCALAR)), true};
    const rg_tensor *table = make_input(x);
    RUN(rg_index, expect_output(reshape_array(clone_array(x), SHAPE(1, 2, 3))), table, &true_mask,
        1);
    RUN(rg_index, expect_output(zeros(RG_FLOAT32, SHAPE(2, 0, 3))), table,
        ((rg_index_entry[]){all, false_mask}), 2);
    RUN(rg_index, expect_output(reshape_array(FLOATS(3, 1, 6, 4), SHAPE(2, 2))), table,
        ((rg_index_entry[]){all, true_mask, columns}), 3);
    RUN(rg_index, expect_output(reshape_array(FLOATS(3, 6, 1, 4), SHAPE(2, 2))), table,
        ((rg_index_entry[]){true_mask, all, columns}), 3);
    array *target = FLOATS(1, 2);
    const rg_tensor *updated = make_in_place(target);
    RUN(rg_index_put, updated, &false_mask, 1, make_input(FLOATS(100)), true);
    RUN(rg_index_put, updated, &true_mask, 1, make_input(FLOATS(10, 20)), true);
    copy_row(target, 0, FLOATS(11, 22), 0, 2);
    verify_tensors();
}

#define ZEROS(type, ...) make_input(zeros(type, SHAPE(__VA_ARGS__)))

static void launch_counts(void)
{
    const rg_tensor *table = ZEROS(RG_FLOAT32, 2000, 4),
                    *cube = ZEROS(RG_FLOAT32, 2, 3, 2, 3, 2, 3, 2, 3);
    const rg_tensor *few = ZEROS(RG_INT64, 1024), *many = ZEROS(RG_INT32, 1025);
    const rg_tensor *few_rows = ZEROS(RG_FLOAT32, 1024, 4), *many_rows = ZEROS(RG_FLOAT32, 1025, 4);
    const rg_tensor *few_values = ZEROS(RG_FLOAT32, 1024), *many_values = ZEROS(RG_FLOAT32, 1025);
    const rg_index_entry all = {NULL, false}, pair = {ZEROS(RG_INT32, 2), false};
    const rg_index_entry few_entries[] = {{few, false}, {few, false}};
    const rg_index_entry many_entries[] = {{many, false}, {many, false}};
    const rg_index_entry separated[] = {pair, all, pair, all, pair, all, pair};
    EXPECT_LAUNCHES(1, 0, rg_take, many_rows, table, many, 0);
    EXPECT_LAUNCHES(1, 0, rg_index, many_values, table, many_entries, 2);
    const rg_tensor *selection = ZEROS(RG_FLOAT32, 2, 3, 3, 3, 3);
    EXPECT_LAUNCHES(1, 0, rg_index, selection, cube, separated, 7);
    EXPECT_LAUNCHES(1, 0, rg_index_put, table, few_entries, 2, few_values, false);
    EXPECT_LAUNCHES(1, 0, rg_index_reduce, table, few, few_rows, RG_REDUCE_SUM, 0);
    EXPECT_LAUNCHES(3, 0, rg_index_put, table, many_entries, 1, many_rows, false);
    EXPECT_LAUNCHES(3, 0, rg_index_put, table, many_entries, 2, many_values, false);
    const rg_tensor *columns = ZEROS(RG_INT64, 2000, 4), *values = ZEROS(RG_FLOAT32, 2000, 4);
    EXPECT_LAUNCHES(1, 0, rg_take_along_axis, values, table, columns, 1);
    EXPECT_LAUNCHES(3, 0, rg_put_along_axis, table, columns, values, 1);
}

static void large_take(void)
{
    const shape row_shape = one_in(3) ? SCALAR : random_large_row_shape();
    const array *table = make_distinct_floats(concat_shapes(SHAPE(500), row_shape));
    const array *indices = random_ints(SHAPE(count_streamed_rows(row_shape)), 0, 499);
    RUN(rg_take, expect_output(take_rows(table, 1, indices, NULL)), make_input(table),
        make_input(indices), 0);
    verify_tensors();
}

/* A table that exceeds the cache is prefetched, and its keys need several sorting passes. */
static void large_table_scatter_and_take(void)
{
    const shape row_shape = one_in(2) ? SCALAR : SHAPE(ONE_OF(3, 64));
    const int64_t size = count_streamed_rows(row_shape), d = count_elements(row_shape);
    const array *indices = random_ints(SHAPE(300000 / d), 0, size - 1);
    const array *values =
        random_numbers(RG_FLOAT32, concat_shapes(indices->shape, row_shape), false);
    array *table = zeros(RG_FLOAT32, concat_shapes(SHAPE(size), row_shape));
    const rg_tensor *x = make_in_place(table);
    RUN(rg_index_reduce, x, make_integer_input(indices), make_input(values), RG_REDUCE_SUM, 0);
    for (int64_t i = 0; i < values->n; i++)
        reduce_element(RG_REDUCE_SUM, table, indices->ints[i / d] * d + i % d, values, i);
    RUN(rg_take, expect_output(take_rows(table, 1, indices, NULL)), x, make_integer_input(indices),
        0);
    verify_tensors();
}

static void index_past_two_to_the_31(void)
{
    const array *values = VECTOR(RG_UINT8, 1, 2, 3, 4);
    const rg_tensor x = make_huge_vector(INTS(0), VECTOR(RG_UINT8, 0));
    const rg_index_entry entry = {make_input(INTS(5, INT32_MAX, 0x1p31, HUGE_LENGTH - 3)), false};
    RUN(rg_index_put, &x, &entry, 1, make_input(values), true);
    assert_int_equal(((const unsigned char *)x.data)[HUGE_LENGTH - 3], 4);
    RUN(rg_take, expect_output(values), &x, make_input(INTS(5, INT32_MAX, -4096, -3)), 0);
    verify_tensors();
}

/* clang-format off */
TEST_MAIN(TEST(index_get, 400, 0),
          TEST(index_put, 400, 0),
          TEST(index_plan, 200, NO_KERNELS),
          TEST(plan_checks_coordinates_and_indices, 1, NO_KERNELS),
          TEST(take, 200, 0),
          TEST(index_reduce, 250, 0),
          TEST(along_axis, 200, 0),
          TEST(scatter_schedules, 120, 0),
          TEST(half_sums_round_once, 8, LARGE),
          TEST(many_index_arrays, 20, 0),
          TEST(rank_0_masks, 4, 0),
          TEST(launch_counts, 1, COUNTS_LAUNCHES | LARGE),
          TEST(large_take, 3, STREAMED),
          TEST(large_table_scatter_and_take, 4, STREAMED),
          TEST(index_past_two_to_the_31, 1, HUGE_OPT_IN | DEFAULT_TASKS | DENSE))
/* clang-format on */
