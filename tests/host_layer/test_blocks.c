/* Cutting a corpus into blocks, and tracing positions back. */
#include "dynamic_output.h"

static array *random_sizes(void)
{
    const int64_t high = ONE_OF(1, 3, 40, INT64_C(1) << 33);
    return one_in(3) ? random_lengths(20000) : random_ints(SHAPE(random_size(3000)), 0, high);
}

static void add_slice(array *slices, int64_t start, int64_t end)
{
    slices->ints[slices->n++] = start;
    slices->ints[slices->n++] = end;
    slices->shape.dims[0]++;
}

static array *naive_slices(const array *sizes, rg_break_mode mode, int64_t block_size,
                           int64_t separator)
{
    const int64_t *starts = compute_offsets(sizes, 0)->ints, n = sizes->n;
    array *slices =
        zeros(RG_INT64, SHAPE(mode == RG_BREAK_NONE ? starts[n] / block_size + 1 : n, 2));
    slices->n = slices->shape.dims[0] = 0;
    for (int64_t start = 0; mode == RG_BREAK_NONE && start < starts[n]; start += block_size)
        add_slice(slices, start, start + block_size < starts[n] ? start + block_size : starts[n]);
    for (int64_t i = 0; mode == RG_BREAK_EOS && i < n; i++)
        add_slice(slices, starts[i], starts[i + 1]);
    const bool has_documents = mode == RG_BREAK_COMPLETE_DOC;
    for (int64_t i = 0, j = 0; (has_documents || mode == RG_BREAK_COMPLETE) && i < n; i = j) {
        while (j < n && !(has_documents && sizes->ints[j] == separator) &&
               (starts[j] == starts[i] || starts[j + 1] - starts[i] <= block_size))
            j++;
        if (starts[j] - starts[i] > has_documents)
            add_slice(slices, starts[i], starts[j]);
        j += j == i;
    }
    return slices;
}

static void slice_indices(void)
{
    const array *sizes = random_sizes();
    const int64_t total = compute_offsets(sizes, 0)->ints[sizes->n],
                  separator = random_between(0, 2);
    const int64_t block_size = one_in(10) ? INT64_MAX / 2 : total / 5000 + 1 + random_size(100);
    const rg_break_mode mode = (rg_break_mode)random_between(RG_BREAK_NONE, RG_BREAK_EOS);
    const dynamic_output s =
        expect_dynamic_output(naive_slices(sizes, mode, block_size, separator));
    RUN(rg_slice_indices, s.out, s.count, make_integer_input(sizes), mode, block_size, separator);
    verify_dynamic_output(&s);
}

/* Computed by token_block_utils_fast.pyx. */
static void matches_fairseq(void)
{
    const array *sizes = INTS(3, 1, 2, 6, 3, 1, 1, 2, 2, 1, 4);
    const array *slices[] = {
        INTS(0, 5, 5, 10, 10, 15, 15, 20, 20, 25, 25, 26),
        INTS(0, 4, 4, 6, 6, 12, 12, 17, 17, 22, 22, 26),
        INTS(0, 3, 4, 6, 6, 12, 12, 15, 17, 21, 22, 26),
        INTS(0, 3, 3, 4, 4, 6, 6, 12, 12, 15, 15, 16, 16, 17, 17, 19, 19, 21, 21, 22, 22, 26),
    };
    const array *indices[] = {
        INTS(0, 0, 2, 2, 1, 3, 3, 4, 4, 5, 0, 8, 8, 1, 10, 10, 3, 10),
        INTS(0, 0, 1, 2, 0, 2, 3, 0, 3, 4, 0, 6, 7, 0, 9, 10, 0, 10),
        INTS(0, 0, 0, 2, 0, 2, 3, 0, 3, 4, 0, 4, 7, 0, 8, 10, 0, 10),
        INTS(0, 0, 0, 1, 0, 1, 2, 0, 2, 3, 0, 3, 4, 0, 4, 5, 0, 5, 6, 0, 6, 7, 0, 7, 8, 0, 8, 9, 0,
             9, 10, 0, 10),
    };
    for (rg_break_mode mode = RG_BREAK_NONE; mode <= RG_BREAK_EOS; mode++) {
        const int64_t blocks = slices[mode]->n / 2;
        array *out = random_array(RG_INT64, SHAPE(blocks, 2)),
              *index = random_array(RG_INT64, SHAPE(blocks, 3));
        const rg_tensor *slices_output = make_output(out);
        RUN(rg_slice_indices, slices_output, NULL, make_input(sizes), mode, 5, 1);
        RUN(rg_block_to_dataset_index, make_output(index), make_input(sizes), slices_output);
        copy_row(out, 0, slices[mode], 0, out->n);
        copy_row(index, 0, indices[mode], 0, index->n);
        verify_tensors();
    }
}

static void slice_indices_rejects_bad_arguments(void)
{
    const array *out = random_array(RG_INT32, SHAPE(2, 2));
    for (rg_break_mode mode = RG_BREAK_NONE; mode <= RG_BREAK_EOS; mode++) {
        REJECTED(RG_ERROR_VALUE, "sizes[1] -2", rg_slice_indices, make_output(out), NULL,
                 make_input(INTS(5, -2)), mode, 4, 1);
        if (mode != RG_BREAK_EOS)
            REJECTED(RG_ERROR_VALUE, "block_size 0 1", rg_slice_indices, make_output(out), NULL,
                     make_input(INTS(5)), mode, 0, 1);
        REJECTED(RG_ERROR_VALUE, "out 2 3", rg_slice_indices, make_output(out), NULL,
                 make_input(INTS(4, 4, 4)), mode, 4, 1);
        REJECTED(RG_ERROR_VALUE, "4294967296 int32", rg_slice_indices, make_output(out), NULL,
                 make_input(INTS(0x1p32)), mode, INT64_MAX, 1);
        REJECTED(RG_ERROR_VALUE, "sizes int64", rg_slice_indices, make_output(out), NULL,
                 make_input(INTS(0x1p62, 0x1p62)), mode, INT64_MAX, 1);
    }
    REJECTED(RG_ERROR_VALUE, "mode 9", rg_slice_indices, make_output(out), NULL,
             make_input(INTS(5)), (rg_break_mode)9, 4, 1);
    REJECTED(RG_ERROR_TYPE, "sizes", rg_slice_indices, make_output(out), NULL,
             make_input(FLOATS(5)), RG_BREAK_EOS, 4, 1);
}

/* The first sequence that ends past `position`, or their number. */
static int64_t find_sequence(const array *offsets, int64_t position)
{
    int64_t i = 0;
    while (i + 1 < offsets->n && offsets->ints[i + 1] <= position)
        i++;
    return i;
}

static int compare_integers(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* Often on a boundary, and half the time sorted. */
static array *random_positions(shape s, const array *offsets)
{
    array *positions = random_ints(s, offsets->ints[0], offsets->ints[offsets->n - 1]);
    for (int64_t i = 0; i < positions->n; i += random_between(1, 4))
        positions->ints[i] = offsets->ints[random_between(0, offsets->n - 1)];
    if (one_in(2))
        qsort(positions->ints, (size_t)positions->n, sizeof(int64_t), compare_integers);
    return positions;
}

static rg_dtype random_result_type(const array *offsets)
{
    return can_represent(RG_INT32, offsets->ints[offsets->n - 1]) ? random_index_type() : RG_INT64;
}

static void locate(void)
{
    const array *offsets = compute_offsets(random_sizes(), ONE_OF(0, 7));
    const array *positions =
        random_positions(random_shape((int)random_between(0, 2), 1500), offsets);
    array *sequence = random_array(random_index_type(), positions->shape);
    array *within = random_array(random_result_type(offsets), positions->shape);
    RUN(rg_locate, make_output(sequence), make_output(within), make_integer_input(offsets),
        make_integer_input(positions));
    for (int64_t i = 0; i < positions->n; i++) {
        const int64_t found = find_sequence(offsets, positions->ints[i]);
        set_bits(sequence, i, (uint64_t)found);
        set_bits(within, i, (uint64_t)(positions->ints[i] - offsets->ints[found]));
    }
    verify_tensors();
}

static void eos_mode_ignores_block_size(void)
{
    for (int64_t block_size = -1; block_size <= 0; block_size++)
        RUN(rg_slice_indices, expect_output(reshape_array(INTS(0, 3, 3, 5), SHAPE(2, 2))), NULL,
            make_input(INTS(3, 2)), RG_BREAK_EOS, block_size, 1);
    verify_tensors();
}

/* A search for position 3 halves 1,024 sequences, so it reads offset 512 and not offset 700. */
static void locate_checks_the_offsets_that_it_reads(void)
{
    array *offsets = make_range(1025);
    offsets->ints[700] = 0;
    RUN(rg_locate, expect_output(INTS(3)), expect_output(INTS(0)), make_integer_input(offsets),
        make_input(INTS(3)));
    verify_tensors();
    const array *one = random_array(RG_INT64, SHAPE(1));
    offsets->ints[512] = 2000;
    REJECTED(RG_ERROR_VALUE, "offsets 1024 2000", rg_locate, make_output(one), make_output(one),
             make_integer_input(offsets), make_input(INTS(3)));
    offsets->ints[512] = -6;
    REJECTED(RG_ERROR_VALUE, "offsets[512] -6", rg_locate, make_output(one), make_output(one),
             make_integer_input(offsets), make_input(INTS(3)));
    REJECTED(RG_ERROR_VALUE, "offsets 18446744073709551610", rg_locate, make_output(one),
             make_output(one),
             make_input(&(array){.type = RG_UINT64,
                                 .shape = offsets->shape,
                                 .n = offsets->n,
                                 .row = 1,
                                 .bytes = offsets->bytes}),
             make_input(INTS(3)));
}

static void block_to_dataset_index(void)
{
    const array *sizes = random_sizes(), *offsets = compute_offsets(sizes, 0);
    const int64_t blocks = random_size(700);
    array *slices = random_positions(SHAPE(blocks, 2), offsets);
    array *out = random_array(random_result_type(offsets), SHAPE(blocks, 3));
    for (int64_t i = 0; i < blocks; i++)
        qsort(slices->ints + 2 * i, 2, sizeof(int64_t), compare_integers);
    RUN(rg_block_to_dataset_index, make_output(out), make_integer_input(sizes),
        make_integer_input(slices));
    for (int64_t i = 0; i < blocks; i++) {
        const int64_t start = slices->ints[2 * i], end = slices->ints[2 * i + 1];
        const int64_t first = find_sequence(offsets, start);
        set_bits(out, 3 * i, (uint64_t)first);
        set_bits(out, 3 * i + 1, (uint64_t)(start - offsets->ints[first]));
        set_bits(out, 3 * i + 2, (uint64_t)(end > start ? find_sequence(offsets, end - 1) : first));
    }
    verify_tensors();
}

/* fairseq gives (0, 0, 1) and (1, 0, 2), and raises on a corpus with no blocks. */
static void empty_sentences_are_never_named(void)
{
    array *out = random_array(RG_INT64, SHAPE(2, 3));
    RUN(rg_block_to_dataset_index, make_output(out), make_input(INTS(3, 0, 2)),
        make_input(reshape_array(INTS(0, 4, 3, 5), SHAPE(2, 2))));
    copy_row(out, 0, INTS(0, 0, 2, 2, 0, 2), 0, 6);
    const dynamic_output none = expect_dynamic_output(zeros(RG_INT64, SHAPE(0, 2)));
    RUN(rg_slice_indices, none.out, none.count, make_input(INTS(1, 0, 1)), RG_BREAK_COMPLETE_DOC, 4,
        1);
    verify_dynamic_output(&none);
}

static void searches_reject_bad_arguments(void)
{
    const array *out = random_array(RG_INT64, SHAPE(1, 3)), *sizes = INTS(3, 0, 2);
#define SLICE(start, end) make_input(reshape_array(INTS(start, end), SHAPE(1, 2)))
    REJECTED(RG_ERROR_INDEX, "slices 6 5", rg_block_to_dataset_index, make_output(out),
             make_input(sizes), SLICE(0, 6));
    REJECTED(RG_ERROR_INDEX, "slices -1", rg_block_to_dataset_index, make_output(out),
             make_input(sizes), SLICE(-1, 2));
    REJECTED(RG_ERROR_VALUE, "slices 3 2", rg_block_to_dataset_index, make_output(out),
             make_input(sizes), SLICE(3, 2));
    REJECTED(RG_ERROR_VALUE, "slices (2,)", rg_block_to_dataset_index, make_output(out),
             make_input(sizes), make_input(INTS(0, 1)));
    array *many = random_ints(SHAPE(200), 0, 9);
    many->ints[70] = -4;
    REJECTED(RG_ERROR_VALUE, "sizes[70] -4", rg_block_to_dataset_index, make_output(out),
             make_integer_input(many), SLICE(0, 0));
    fill_array(many, INTS(0x1p57));
    REJECTED(RG_ERROR_VALUE, "sizes int64", rg_block_to_dataset_index, make_output(out),
             make_input(many), SLICE(0, 0));

    const array *one = random_array(RG_INT32, SHAPE(1));
    REJECTED(RG_ERROR_INDEX, "positions 10 2 9", rg_locate, make_output(one), make_output(one),
             make_input(INTS(2, 9)), make_input(INTS(10)));
    REJECTED(RG_ERROR_INDEX, "positions 1", rg_locate, make_output(one), make_output(one),
             make_input(INTS(2, 9)), make_input(INTS(1)));
    REJECTED(RG_ERROR_VALUE, "offsets 9 4", rg_locate, make_output(one), make_output(one),
             make_input(INTS(2, 9, 4)), make_input(INTS(3)));
    REJECTED(RG_ERROR_VALUE, "int32", rg_locate, make_output(one), make_output(one),
             make_input(INTS(0, 0x1p33)), make_input(INTS(0x1p32)));
}

TEST_MAIN(TEST(slice_indices, 200, NO_KERNELS), TEST(matches_fairseq, 1, 0),
          TEST(slice_indices_rejects_bad_arguments, 1, NO_KERNELS),
          TEST(eos_mode_ignores_block_size, 1, NO_KERNELS), TEST(locate, 60, 0),
          TEST(locate_checks_the_offsets_that_it_reads, 4, 0), TEST(block_to_dataset_index, 60, 0),
          TEST(empty_sentences_are_never_named, 1, 0), TEST(searches_reject_bad_arguments, 1, 0))
