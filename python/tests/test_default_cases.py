"""Calls with default settings in which a wrong result would come with no error."""

import math
import pickle

import numpy as np
import ragged
from support import run_in_two_threads, run_script


def test_sampling_without_a_seed_draws_new_values(strict_ctx):
    logprobs = np.full((8, 1), math.log(0.3), np.float32)
    masks = [ragged.boundary_mask(logprobs, "sample:1", ctx=strict_ctx) for _ in range(1000)]
    counts = np.sum(masks, axis=0)
    assert ((counts > 200) & (counts < 400)).all()  # 6.9 standard deviations from 300


def test_tensor_comparison_is_elementwise(strict_ctx):
    labels = ragged.to_device(np.arange(10, 15), strict_ctx)
    positions = ragged.position_ids(ragged.to_device([0, 3, 5], strict_ctx))
    ragged.masked_fill(labels, positions == 0, -100)
    assert labels.tolist() == [-100, 11, 12, -100, 14]


def test_sums_of_narrow_types_do_not_saturate_or_wrap(strict_ctx):
    flags, ones = np.array([1, 1, 0, 1, 1], bool), np.ones(300, np.uint8)
    assert ragged.segment_reduce(flags, [0, 3, 5], "sum", ctx=strict_ctx).tolist() == [2, 2]
    assert ragged.segment_reduce(ones, [0, 300], "sum", ctx=strict_ctx).tolist() == [300]


def test_layout_text_keeps_its_order():
    layout = ragged.layout.Layout((4, 8), order="colex")
    assert ragged.layout.parse(ragged.layout.format(layout))(5) == 5


def test_eos_mode_ignores_block_size(strict_ctx):
    assert ragged.slice_indices([2, 1], "eos", 0, ctx=strict_ctx).tolist() == [[0, 2], [2, 3]]


def test_a_rank_zero_mask_is_an_index(strict_ctx):
    x = np.arange(3)
    for mask in np.array(True), np.array(False):
        np.testing.assert_array_equal(ragged.index(x, [mask], ctx=strict_ctx), x[mask], strict=True)


def test_threads_update_disjoint_bins(strict_ctx):
    histogram = ragged.full(256, 0, "int64", ctx=strict_ctx)
    call_count = 300 if strict_ctx.device.kind == "host" else 5

    def update_half(half):
        indices = np.arange(100_000) % 128 + 128 * half
        for _ in range(call_count):
            ragged.index_reduce(histogram, indices, 1)

    run_in_two_threads(update_half)
    assert histogram.numpy().reshape(2, -1).sum(1).tolist() == [100_000 * call_count] * 2


def test_large_disjoint_views_are_accepted(strict_ctx):
    count = 10_000_000
    matrix = ragged.to_device(np.broadcast_to(np.int8([7, 0]), (2 * count, 2)), strict_ctx)
    ragged.copy(matrix[::2, 0], out=matrix[count // 2 : count // 2 + count, 1])
    assert matrix.numpy()[:, 1].sum() == 7 * count


def test_a_result_of_zero_bytes_takes_no_time(strict_ctx):
    source = f"""
        import numpy, pickle, ragged
        ctx = pickle.loads({pickle.dumps(strict_ctx)!r})
        print(ragged.repeat(numpy.zeros((1, 0)), [2**50], ctx=ctx).shape)
    """
    assert run_script(source) == f"({2**50}, 0)\n"
