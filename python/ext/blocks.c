/* Token blocks, packing and batching. */
#include "binding.h"

#define DTYPE_DOC "\n\n`dtype` is int64 (the default) or int32."

PY_FUNCTION(slice_indices,
            "sizes, break_mode, block_size, document_sep_len=1, *, dtype=None, out=None, ctx=None",
            "[blocks, 2] token ranges over sentences of `sizes`, as fairseq cuts them.\n"
            "`break_mode` is None or 'none' (equal blocks), 'complete' (whole sentences),\n"
            "'complete_doc' (the same within documents, which sentences of `document_sep_len`\n"
            "tokens separate) or 'eos' (one sentence a block). A block has at most `block_size`\n"
            "tokens, unless it is one sentence; 'eos' ignores `block_size`." DTYPE_DOC)
{
    static const char *const modes[] = {"none", "complete", "complete_doc", "eos", NULL};
    const rg_tensor *sizes = py_get_input(call, "sizes");
    const rg_break_mode mode = py_get_choice(call, "break_mode", modes);
    /* fairseq's callers pass None where the mode does not use it. */
    const bool is_unused = mode == RG_BREAK_EOS && !py_has_argument(call, "block_size");
    const int64_t block_size = is_unused ? 1 : py_get_int(call, "block_size");
    const int64_t separator = py_get_int(call, "document_sep_len");
    const rg_tensor *spec = PY_MATRIX_SPEC(py_get_dtype(call, "dtype", RG_INT64), 0, 2);
    const int64_t bound = mode == RG_BREAK_NONE ? -1 : py_get_extent(sizes, 0);
    for (py_dynamic_output s = py_begin_bounded_output(call, spec, 0, bound);
         py_advance_output(call, &s);)
        PY_RUN(call, rg_slice_indices, s.out, s.count, sizes, mode, block_size, separator);
}

PY_FUNCTION(
    locate, "offsets, positions, *, dtype=None, ctx=None",
    "(sequence, offset in it) of each of the flat `positions`, for sequences with `offsets`.\n"
    "The result is never an empty sequence, and the last offset maps to (batch, 0)." DTYPE_DOC)
{
    const rg_tensor *offsets = py_get_input(call, "offsets"),
                    *positions = py_get_input(call, "positions");
    const rg_tensor *spec =
        py_make_spec_like(call, positions, py_get_dtype(call, "dtype", RG_INT64));
    const rg_tensor *sequence = py_add_output(call, spec), *within = py_add_output(call, spec);
    PY_RUN(call, rg_locate, sequence, within, offsets, positions);
}

PY_FUNCTION(block_to_dataset_index, "sizes, slices, *, dtype=None, out=None, ctx=None",
            "[blocks, 3]: the sentence and offset of the first token of each of the `slices`, and\n"
            "the sentence of its last, in sentences of `sizes`." DTYPE_DOC)
{
    const rg_tensor *sizes = py_get_input(call, "sizes"), *slices = py_get_input(call, "slices");
    const rg_tensor *spec =
        PY_MATRIX_SPEC(py_get_dtype(call, "dtype", RG_INT64), py_get_extent(slices, 0), 3);
    const rg_tensor *out = py_add_output(call, spec);
    PY_RUN(call, rg_block_to_dataset_index, out, sizes, slices);
}

PY_FUNCTION(
    gather_blocks,
    "tokens, slices, width=None, value=0, overflow='error', shift=0, before=0, *, "
    "value_dtype=None, out=None, ctx=None",
    "The `slices` of `tokens` as [blocks, width], padded on the right with `value`. `width` is\n"
    "by default that of `out` or of the longest slice, and `overflow` ('error', 'keep_start' or\n"
    "'keep_end') handles longer slices. Reads [start - shift, end - shift), with `before` for\n"
    "positions below 0: a language model's inputs. `value_dtype` is the type of the result.")
{
    const rg_tensor *tokens = py_get_input(call, "tokens"), *slices = py_get_input(call, "slices");
    const rg_dtype default_dtype =
        py_has_argument(call, "out") ? py_get_target(call, "out")->dtype : tokens->dtype;
    const rg_dtype value_dtype = py_get_dtype(call, "value_dtype", default_dtype);
    rg_block_options options = RG_BLOCK_DEFAULTS;
    options.value = py_get_scalar(call, "value", value_dtype);
    options.overflow = py_get_choice(call, "overflow", py_overflows);
    options.shift = py_get_int(call, "shift");
    options.before = py_get_scalar(call, "before", value_dtype);
    int64_t width = py_get_width(call);
    if (width < 0)
        PY_RUN(call, rg_max_slice_length, &width, slices);
    const rg_tensor *leading = PY_MATRIX_SPEC(value_dtype, py_get_extent(slices, 0), width);
    const rg_tensor *out = py_add_output(call, py_concat_specs(call, leading, tokens, 1));
    PY_RUN(call, rg_gather_blocks, out, tokens, slices, &options);
}

PY_FUNCTION(argsort, "keys, descending=False, *, dtype=None, out=None, ctx=None",
            "The stable order of 1-D integer `keys`, ascending or `descending`. Equal keys keep\n"
            "their order either way." DTYPE_DOC)
{
    const rg_tensor *keys = py_get_input(call, "keys");
    const bool descending = py_get_bool(call, "descending");
    const rg_tensor *out = py_add_output(call, PY_INDEX_SPEC(call, py_get_extent(keys, 0)));
    PY_RUN(call, rg_argsort, out, keys, descending);
}

PY_FUNCTION(
    pack, "lengths, capacity, dtype=None, *, ctx=None",
    "Packs item_count of `lengths` best-fit decreasing: (order, bin_offsets), where bin b holds\n"
    "order[bin_offsets[b]:bin_offsets[b + 1]]. An item over `capacity` is an error." DTYPE_DOC)
{
    const rg_tensor *lengths = py_get_input(call, "lengths");
    const int64_t capacity = py_get_int(call, "capacity"), item_count = py_get_extent(lengths, 0);
    const rg_tensor *spec = PY_INDEX_SPEC(call, item_count), *order = py_add_output(call, spec);
    for (py_dynamic_output s = py_begin_bounded_output(call, spec, 1, item_count);
         py_advance_output(call, &s);)
        PY_RUN(call, rg_pack, s.out ? order : NULL, s.out, s.count, lengths, capacity);
}

PY_FUNCTION(split_sequences, "offsets, max_length, dtype=None, *, out=None, ctx=None",
            "New `offsets` that split each sequence into chunks of at most `max_length`." DTYPE_DOC)
{
    const rg_tensor *offsets = py_get_input(call, "offsets"), *spec = PY_INDEX_SPEC(call, 0);
    const int64_t max_length = py_get_int(call, "max_length");
    for (py_dynamic_output s = py_begin_dynamic_output(call, spec, 1); py_advance_output(call, &s);)
        PY_RUN(call, rg_split_sequences, s.out, s.count, offsets, max_length);
}

PY_FUNCTION(
    batch_by_size,
    "lengths, max_tokens, max_sequences=0, multiple_of=1, dtype=None, *, out=None, ctx=None",
    "Offsets that cut sequences of `lengths`, in order, into the longest batches with\n"
    "count * longest <= max_tokens and count <= max_sequences; a limit of 0 is no limit.\n"
    "A batch of at least `multiple_of` is cut back to a multiple, as in fairseq." DTYPE_DOC)
{
    const rg_tensor *lengths = py_get_input(call, "lengths"), *spec = PY_INDEX_SPEC(call, 0);
    const int64_t tokens = py_get_int(call, "max_tokens"),
                  sequences = py_get_int(call, "max_sequences");
    const int64_t multiple_of = py_get_int(call, "multiple_of"),
                  item_count = py_get_extent(lengths, 0);
    for (py_dynamic_output s = py_begin_bounded_output(call, spec, 1, item_count);
         py_advance_output(call, &s);)
        PY_RUN(call, rg_batch_by_size, s.out, s.count, lengths, tokens, sequences, multiple_of);
}

PY_TOPIC(blocks)
{
    static PyMethodDef functions[] = {
        PY_ENTRY(slice_indices),   PY_ENTRY(locate),        PY_ENTRY(block_to_dataset_index),
        PY_ENTRY(gather_blocks),   PY_ENTRY(argsort),       PY_ENTRY(pack),
        PY_ENTRY(split_sequences), PY_ENTRY(batch_by_size), {0},
    };
    return PyModule_AddFunctions(package, functions);
}
