"""PyTorch tensors, DataLoader workers, and H-Net's chunking against plain PyTorch."""

import numpy as np
import pytest
import ragged
from support import DTYPES, run_script

torch = pytest.importorskip("torch")
F = torch.nn.functional
forward_ad = torch.autograd.forward_ad


def assert_equal(actual, expected):
    assert type(actual) is torch.Tensor
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


@pytest.mark.parametrize("name", sorted({*DTYPES, "bfloat16"}))
def test_every_type_round_trips(ctx, name):
    source = torch.arange(40).reshape(4, 10) % 7
    x = source.to(getattr(torch, name))[1:, ::3].T
    assert_equal(ragged.take(x, [3, 0], ctx=ctx), source[1:, ::3].T[[3, 0]].to(x.dtype))
    assert_equal(ragged.to_device(x, ctx).torch(), x)
    assert ragged.to_device(x, ctx).dtype == name
    assert_equal(ragged.cast(source, x.dtype, ctx=ctx), source.to(x.dtype))


def test_one_tensor_among_the_inputs_makes_every_result_one():
    mask = torch.tensor([[1, 0], [1, 1]])
    values, offsets = ragged.unpad(np.array([[5, 6], [7, 8]]), mask, torch.int32)
    assert_equal(values, torch.tensor([5, 7, 8]))
    assert_equal(offsets, torch.tensor([0, 1, 3], dtype=torch.int32))
    assert_equal(
        ragged.MaskState(mask > 0).selective_get(np.eye(2, dtype=int)), torch.tensor([1, 0, 1])
    )
    assert_equal(ragged.pad_left([[], values[:1]], 2), torch.tensor([[0, 0], [0, 5]]))
    assert_equal(
        ragged.nonzero(torch.zeros(0, dtype=torch.bool)), torch.zeros(0, dtype=torch.int64)
    )
    assert_equal(ragged.batch_by_size(values, 16), torch.tensor([0, 2, 3]))


def test_bfloat16_arithmetic_rounds_as_pytorch_does(ctx):
    generator = torch.Generator().manual_seed(0)
    x, y = torch.randn(2, 5000, generator=generator).bfloat16()
    assert_equal(ragged.threshold_mask(x, 0.3, ctx=ctx), x > 0.3)
    wide = torch.randn(5000, generator=generator)
    assert_equal(ragged.cast(wide, "bfloat16", ctx=ctx), wide.bfloat16())
    expected = torch.where(x > 0, y + x, y)
    ragged.MaskState(x > 0, ctx=ctx).selective_add(x[x > 0], y)
    assert_equal(y, expected)


def test_out_is_written_in_place():
    out = torch.zeros(4, 2, dtype=torch.int64)
    part = ragged.nonzero(torch.tensor([False, True, True]), out=out[:, 1])
    assert part.data_ptr() == out[:, 1].data_ptr()
    assert (part.tolist(), out.T.tolist()) == ([1, 2], [[0] * 4, [1, 2, 0, 0]])


@pytest.mark.parametrize(
    ("make", "error", "advice"),
    [
        (lambda: torch.ones(2, device="meta"), ValueError, r"\.cpu\(\)"),
        (lambda: torch.ones(2).to_sparse(), ValueError, "to_dense"),
        (lambda: torch.ones(2, dtype=torch.complex64).conj().imag, ValueError, "resolve_neg"),
        (lambda: torch.ones(2, dtype=torch.complex64), TypeError, "torch.complex64; convert"),
    ],
)
def test_errors_name_the_conversion(make, error, advice):
    with pytest.raises(error, match=advice):
        ragged.copy(make())


def make_fake_tensor():
    from torch._subclasses.fake_tensor import FakeTensorMode

    with FakeTensorMode():
        return torch.ones(8)


def make_wrapper_subclass():
    from torch.testing._internal.two_tensor import TwoTensor

    return TwoTensor(torch.ones(8), torch.ones(8))


def resize_storage(tensor, byte_count):
    tensor.untyped_storage().resize_(byte_count)
    return tensor


@pytest.mark.parametrize("start", [0, 2])
@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda s: make_fake_tensor()[s:], TypeError, "x is a FakeTensor.*no storage"),
        (lambda s: make_wrapper_subclass()[s:], TypeError, "x is a TwoTensor.*no storage"),
        (lambda s: resize_storage(torch.ones(8)[s:], 0), ValueError, "x has no storage"),
        (lambda s: resize_storage(torch.ones(8)[s:], 31), ValueError, "byte 32 .* 31 bytes"),
    ],
)
def test_tensors_without_storage_are_rejected(make, error, message, start):
    tensor = make(start)
    with pytest.raises(error, match=message):
        ragged.take(tensor, [0])
    with pytest.raises(error, match=message):
        ragged.masked_fill(tensor, True, 0)
    with pytest.raises(error, match="an item of x"):
        ragged.copy([tensor])


def test_a_slice_of_a_dtensor_is_rejected():
    source = """
        import ragged, torch, torch.distributed as dist
        from torch.distributed.tensor import DTensor, init_device_mesh
        from torch.testing._internal.distributed.fake_pg import FakeStore
        dist.init_process_group("fake", store=FakeStore(), rank=0, world_size=1)
        tensor = DTensor.from_local(torch.arange(8), init_device_mesh("cpu", (1,)))
        try:
            ragged.take(tensor[2:], [0])
        except TypeError as error:
            print(error)
    """
    assert "x is a DTensor" in run_script(source)


@pytest.mark.parametrize("transform", [torch.vmap, torch.func.functionalize, torch.func.grad])
def test_tensors_inside_transforms_are_rejected(transform):
    with pytest.raises(ValueError, match=r"x has no (dense )?storage"):
        transform(lambda x: ragged.take(x[1:], [0]).sum())(torch.ones(3, 4))


def test_a_subclass_with_storage_is_read():
    class Tagged(torch.Tensor):
        pass

    assert ragged.take(torch.arange(4).as_subclass(Tagged)[1:], [2]).tolist() == [3]


def test_an_unaligned_tensor_is_read(ctx):
    buffer = bytearray(3) + np.arange(12, dtype=np.float32).tobytes()
    table = torch.frombuffer(buffer, dtype=torch.float32, offset=3).view(4, 3)
    assert ragged.take(table, [2], ctx=ctx).tolist() == [[6, 7, 8]]
    assert_equal(ragged.copy(table.T[1:], ctx=ctx), torch.arange(12.0).view(4, 3).T[1:])


DIFFERENTIABLE_USES = {
    "input": lambda x: ragged.take(x, [0]),
    "target": lambda x: ragged.masked_fill(x, [True, False], 1),
    "values": lambda x: ragged.index_put(torch.zeros(2), [[0, 1]], x),
    "fill value": lambda x: ragged.masked_fill(torch.zeros(2), True, x[0]),
    "sequence": lambda x: ragged.pad_right([x]),
    "list item": lambda x: ragged.copy([x[0], x[1]]),
    "upload": lambda x: ragged.to_device(x, ragged.Context("host")),
}


@pytest.mark.parametrize("use", DIFFERENTIABLE_USES.values(), ids=DIFFERENTIABLE_USES)
def test_gradients_are_never_dropped(use):
    weight = torch.nn.Parameter(torch.ones(2))
    with pytest.raises(
        ValueError, match=r"requires grad.*ragged\.torch.*apply them with PyTorch"
    ) as error:
        use(weight)
    assert "detach" not in str(error.value)
    for mode in torch.no_grad, torch.inference_mode:
        with mode():
            use(weight)


@pytest.mark.parametrize("use", DIFFERENTIABLE_USES.values(), ids=DIFFERENTIABLE_USES)
def test_tangents_are_never_dropped(use):
    with forward_ad.dual_level(), torch.no_grad():
        use(torch.ones(2))
        with pytest.raises(ValueError, match="forward-mode tangent"):
            use(forward_ad.make_dual(torch.ones(2), torch.ones(2)))


def test_masks_are_computed_from_tensors_with_derivatives():
    scores = torch.tensor([1.0, 3.0, 2.0], requires_grad=True)
    scores[ragged.topk_mask(scores, 2)].sum().backward()
    assert scores.grad.tolist() == [0, 1, 1]
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(scores, torch.ones(3))
        assert ragged.threshold_mask(dual, dual[2]).tolist() == [False, True, False]


def test_scalar_tensors_stay_exact():
    for value, dtype in (2**63 + 1, torch.uint64), (2**53 + 1, torch.int64):
        scalar, target = torch.tensor(value, dtype=dtype), torch.zeros(1, dtype=dtype)
        ragged.masked_fill(target, True, scalar)
        assert target.tolist() == [value]
        assert ragged.copy([scalar, 1]).tolist() == [value, 1]


def test_autograd_notices_an_update_in_place():
    weight, x = torch.ones(2, requires_grad=True), torch.ones(2)
    loss = (weight * x).sum()
    ragged.masked_fill(x, [True, False], 5)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        created = torch.zeros(1)
        ragged.masked_fill(created, True, 5)
    assert created.item() == 5


LOADER = """
    import torch
    torch.set_num_threads(2)
    x = torch.arange(4_000_000)
    (x * 2).sum()
    {parent}

    def collate(items):
        import ragged
        return ragged.masked_select(x, x % 2 == items[0] % 2, ctx=ragged.Context("host", 2))[-1:]

    loader = torch.utils.data.DataLoader(
        range(4), num_workers=2, collate_fn=collate, multiprocessing_context="fork", timeout=30
    )
    print([batch.item() for batch in loader])
"""


@pytest.mark.parametrize(
    "parent",
    ["import ragged; ragged.masked_select(x, x > 5)", "import ragged", ""],
    ids=["used", "imported", "first imported by the worker"],
)
def test_forked_workers_after_the_parent_used_threads(parent):
    assert run_script(LOADER.format(parent=parent)).strip() == str([3_999_998, 3_999_999] * 2)


class HNet:
    """H-Net's chunk and dechunk around a linear layer as its main network."""

    lengths = (9, 1, 30, 17)

    def __init__(self):
        generator = torch.Generator().manual_seed(3)
        self.sequences = [torch.randn(n, 16, generator=generator) for n in self.lengths]
        self.wq, self.wk, self.main = torch.randn(3, 16, 16, generator=generator) / 4

    def run_reference(self, hidden):
        cosines = F.cosine_similarity(F.linear(hidden[:-1], self.wq), F.linear(hidden[1:], self.wk))
        state, rows = torch.zeros(16), []
        for row, p in zip(hidden, F.pad((1 - cosines) / 2, (1, 0), value=1), strict=True):
            if p > 0.5:
                state = p * F.linear(row, self.main) + (1 - p) * state
            rows.append(state)
        return torch.stack(rows)


def test_hnet_in_one_pass(ctx):
    net = HNet()
    hidden = torch.cat(net.sequences)
    offsets = ragged.offsets_from_lengths(net.lengths)
    logprobs = ragged.boundary_logprobs(hidden, offsets, net.wq, net.wk, ctx=ctx)
    boundaries = ragged.boundary_mask(logprobs, "sample:0", offsets=offsets, ctx=ctx)
    chunks, sequences = ragged.chunk_offsets(boundaries, offsets, ctx=ctx)
    assert len(net.lengths) < len(chunks) - 1 < len(hidden)
    inner = ragged.linear(
        ragged.segment_reduce(hidden, chunks, "first", ctx=ctx), net.main, ctx=ctx
    )
    p = ragged.masked_select(logprobs, boundaries, ctx=ctx).exp()
    smooth = ragged.segment_ema(inner, p, sequences, ctx=ctx)
    actual = ragged.repeat(smooth, ragged.lengths_from_offsets(chunks, ctx=ctx), ctx=ctx)
    torch.testing.assert_close(actual, torch.cat([net.run_reference(s) for s in net.sequences]))


def test_hnet_step_by_step(ctx):
    net = HNet()
    steps = ragged.pad_right(net.sequences, 1).unbind(1)
    unit_offsets, state, rows = torch.arange(len(net.lengths) + 1), torch.zeros_like(steps[0]), []
    for previous, hidden in zip((None, *steps), steps, strict=False):
        logprobs = ragged.boundary_logprobs(
            hidden, unit_offsets, net.wq, net.wk, previous=previous, ctx=ctx
        )
        boundaries = ragged.boundary_mask(logprobs, "sample:0", ctx=ctx)
        inner = ragged.masked_linear(hidden, boundaries, net.main, ctx=ctx)
        selection = ragged.MaskState(boundaries, ctx=ctx)
        x, p, initial = (selection.selective_get(t) for t in (inner, logprobs.exp(), state))
        selection.selective_put(
            ragged.segment_ema(x, p, unit_offsets[: selection.count() + 1], initial, ctx=ctx), state
        )
        rows.append(state.clone())
    actual, _ = ragged.unpad_lengths(torch.stack(rows, 1), net.lengths, ctx=ctx)
    torch.testing.assert_close(actual, torch.cat([net.run_reference(s) for s in net.sequences]))
