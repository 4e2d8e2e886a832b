"""ragged.torch against plain PyTorch: values, gradients, tracing and compilation."""

import pickle

import pytest
import ragged
from hypothesis import given
from hypothesis import strategies as st
from support import compute_offsets
from test_docs import MANUAL, contains_word, list_parameters, list_public_callables

torch = pytest.importorskip("torch")
rt = pytest.importorskip("ragged.torch")
flex = pytest.importorskip("torch.nn.attention.flex_attention")
ops = torch.ops.ragged
MASK = torch.tensor([[True, False, True], [False, False, True]])


def make_input(*shape):
    generator = torch.Generator().manual_seed(sum(shape))
    return torch.randn(shape, generator=generator, dtype=torch.float64, requires_grad=True)


class Reference:
    """The module's interface in plain PyTorch."""

    @staticmethod
    def pad_right(tensors, multiple_of, value=0):
        width = -(-max(map(len, tensors)) // multiple_of) * multiple_of
        fills = [t.new_full((width - len(t), *t.shape[1:]), value) for t in tensors]
        return torch.stack([torch.cat(pair) for pair in zip(tensors, fills, strict=True)])

    @staticmethod
    def pad_left(tensors, multiple_of, value=0):
        return Reference.pad_right([t.flip(0) for t in tensors], multiple_of, value).flip(1)

    @staticmethod
    def compute_boundary_mask(logprobs, rule):
        return logprobs >= logprobs.topk(int(rule.removeprefix("topk:"))).values[..., -1:]

    @staticmethod
    def unpad(padded, mask):
        return padded[mask != 0], None

    @staticmethod
    def repad(values, mask, value):
        return values.new_full((*mask.shape, *values.shape[1:]), value).index_put(
            (mask != 0,), values
        )

    class MaskState:
        def __init__(self, mask):
            self.mask = mask

        def selective_get(self, x, inv=False):
            return x[self.mask != inv]

        def selective_put(self, x, out, inv=False):
            out[self.mask != inv] = x

        def selective_add(self, x, out, inv=False):
            out[self.mask != inv] += x


def update_view(module, method, x, base, mask=MASK, inv=False):
    out = base * 2
    getattr(module.MaskState(mask), method)(x, out[..., 1:], inv)
    return out


def run_model(module, hidden, weight):
    """Uses every operation, with a mask that depends on the weights."""
    hidden = module.pad_left([hidden[:2], hidden[2:]], 4) @ weight
    mask = module.compute_boundary_mask(hidden.sum(-1), "topk:2")
    state, out = module.MaskState(mask), hidden.tanh() * 2
    state.selective_add(state.selective_get(hidden) @ weight, out)
    state.selective_put(weight[0], out, inv=True)
    return out + module.repad(module.unpad(hidden, mask)[0].square(), mask, 1)


CASES = {
    "pad_right": (lambda m, *xs: m.pad_right(xs, 4, 0.5), [(5, 2), (0, 2), (1, 2)]),
    "pad_left": (lambda m, *xs: m.pad_left(xs, 1), [(2,), (3,)]),
    "get": (lambda m, x: m.MaskState(MASK).selective_get(x), [(2, 3, 2)]),
    "get inverse": (lambda m, x: m.MaskState(MASK[0]).selective_get(x.T, True), [(2, 3)]),
    "put": (lambda m, *xs: update_view(m, "selective_put", *xs), [(3, 2), (2, 3, 3)]),
    "put row": (lambda m, *xs: update_view(m, "selective_put", *xs, inv=True), [(2,), (2, 3, 3)]),
    "put number": (lambda m, x: update_view(m, "selective_put", 0.1, x), [(2, 3, 3)]),
    "add number": (lambda m, x: update_view(m, "selective_add", 0.1, x), [(2, 3, 3)]),
    "add column": (lambda m, *xs: update_view(m, "selective_add", *xs), [(3, 1), (2, 3, 3)]),
    "add none": (
        lambda m, *xs: update_view(m, "selective_add", *xs, MASK & False),
        [(), (2, 3, 3)],
    ),
    "unpad": (lambda m, x: m.unpad(x, MASK.long())[0], [(2, 3, 2)]),
    "repad": (lambda m, x: m.repad(x, MASK.long(), -1), [(3, 2)]),
    "model": (run_model, [(5, 3), (3, 3)]),
}
cases = pytest.mark.parametrize(("function", "shapes"), CASES.values(), ids=CASES)


def compute_with_gradients(function, module, inputs):
    result = function(module, *inputs)
    weights = torch.arange(result.numel(), dtype=result.dtype).view(result.shape)
    return result, torch.autograd.grad(result, inputs, weights)


@cases
def test_values_and_gradients(function, shapes):
    inputs = [make_input(*shape) for shape in shapes]
    expected = compute_with_gradients(function, Reference, inputs)
    torch.testing.assert_close(compute_with_gradients(function, rt, inputs), expected)
    with torch.no_grad():
        torch.testing.assert_close(function(rt, *inputs), expected[0])
    assert torch.autograd.gradcheck(lambda *xs: function(rt, *xs), inputs, fast_mode=True)
    assert torch.autograd.gradgradcheck(lambda *xs: function(rt, *xs), inputs, fast_mode=True)


@cases
def test_tangents_are_rejected(function, shapes):
    inputs = tuple(make_input(*shape).detach() for shape in shapes)
    with pytest.raises(ValueError, match="forward-mode tangent"):
        torch.func.jvp(lambda *xs: function(rt, *xs), inputs, inputs)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("boundary_mask", (make_input(2, 5).detach(), "sample:1", torch.tensor(3))),
        ("pad", ([make_input(2, 3), make_input(4, 3)], 8, 1.5, True)),
        ("unpad_lengths", (make_input(2, 4, 3), [2, 3], False)),
        ("masked_select", (make_input(2, 3, 2), MASK, None)),
        ("masked_select", (make_input(2, 3, 2), MASK, [2])),
        ("masked_update", (make_input(2, 3, 2), MASK, make_input(3, 2), False)),
        ("masked_update_", (torch.zeros(2, 3), MASK, torch.ones(3), True)),
        ("unpad", (make_input(2, 3, 2), MASK, torch.int32)),
        ("repad", (make_input(3, 2), MASK, 7)),
    ],
)
def test_opcheck(name, arguments):
    torch.library.opcheck(getattr(ops, name), arguments)


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_a_model_compiles_as_one_graph(backend):
    compiled = torch.compile(run_model, fullgraph=True, backend=backend)
    for length in (5, 9) if backend == "aot_eager" else (5,):  # The second has dynamic shapes.
        inputs = make_input(length, 3), make_input(3, 3)
        torch.testing.assert_close(
            compute_with_gradients(compiled, rt, inputs),
            compute_with_gradients(run_model, Reference, inputs),
        )


def test_compiled_code_branches_on_a_state():
    @torch.compile(fullgraph=True, backend="aot_eager")
    def sum_selected(state, x):
        return state.selective_get(x).sum() if state.any() else x.sum()

    x = torch.arange(6).view(2, 3)
    for mask, expected in (MASK, 7), (~MASK, 8), (MASK & False, 15), (MASK | True, 15):
        assert sum_selected(pickle.loads(pickle.dumps(rt.MaskState(mask))), x) == expected


def test_make_fx_records_the_operators():
    from torch.fx.experimental.proxy_tensor import make_fx

    hidden, weight = make_input(5, 3).detach(), make_input(3, 3).detach()
    graph = make_fx(lambda *xs: run_model(rt, *xs))(hidden, weight)
    torch.testing.assert_close(graph(-hidden, weight), run_model(Reference, -hidden, weight))


def test_sampling_follows_the_generator():
    logprobs = torch.full((2, 4, 500), 0.3).log().requires_grad_()

    def sample_twice():
        return [rt.compute_boundary_mask(logprobs, "sample:1") for _ in range(2)]

    for sample in sample_twice, torch.compile(sample_twice, fullgraph=True, backend="aot_eager"):
        torch.manual_seed(0)
        first, second = sample()
        torch.manual_seed(0)
        assert torch.equal(sample()[0], first)
        assert not torch.equal(first, second)
        assert first.float().mean().item() == pytest.approx(0.3, abs=0.03)


def test_deterministic_rules_keep_ties_and_draw_nothing():
    logprobs, state = torch.tensor([[0.9, 0.4, 0.4, 0.1]]).log(), torch.get_rng_state()
    assert rt.compute_boundary_mask(logprobs, "topk:2").tolist() == [[True, True, True, False]]
    assert rt.compute_boundary_mask(logprobs, "sample:0").tolist() == [[True, False, False, False]]
    assert torch.equal(torch.get_rng_state(), state)


def test_mixed_precision():
    x = make_input(3, 2).float()
    results = []
    for module in rt, Reference:
        out = make_input(2, 3, 2).bfloat16()
        module.MaskState(MASK).selective_add(x, out)
        results.append(module.MaskState(MASK).selective_get(out).mul_(2))
    assert torch.equal(*results)


def test_bad_arguments():
    with pytest.raises(ValueError, match="tensors is empty"):
        rt.pad_right([])
    with pytest.raises(ValueError, match="top:1"):
        rt.compute_boundary_mask(torch.zeros(1, 2), "top:1")
    with pytest.raises(TypeError, match=r"mask is torch\.float32"):
        rt.MaskState(torch.zeros(2))
    with pytest.raises(TypeError, match="float32"):
        rt.MaskState(MASK).selective_put(torch.ones(3), torch.zeros(2, 3, dtype=torch.int64))


@given(
    st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), max_size=4),
    st.sampled_from([None, "top_left", "bottom_right"]),
    st.none() | st.tuples(*[st.integers(-1, 9) | st.just(2**63 - 1)] * 2),
)
def test_block_mask_equals_pytorchs(lengths, causal, window):
    q_lengths, k_lengths = zip((3, 2), *lengths, strict=True)
    arguments = compute_offsets(q_lengths, 2), compute_offsets(k_lengths, 1), causal, window
    dense = torch.from_numpy(ragged.attention_mask(*arguments))
    actual = rt.create_block_mask(*arguments, block_size=4)
    assert torch.equal(flex.create_mask(actual.mask_mod, 1, 1, *dense.shape, "cpu")[0, 0], dense)
    expected = flex.create_block_mask(lambda b, h, q, k: dense[q, k], 1, 1, *dense.shape, "cpu", 4)
    assert actual.shape == expected.shape
    for prefix in "kv", "full_kv":
        counts = getattr(expected, f"{prefix}_num_blocks")
        assert torch.equal(getattr(actual, f"{prefix}_num_blocks"), counts)
        indices = getattr(expected, f"{prefix}_indices")
        is_used = torch.arange(indices.shape[-1]) < counts[..., None]
        assert torch.equal(getattr(actual, f"{prefix}_indices"), indices * is_used)


def test_compiled_flex_attention_equals_dense_attention():
    """Only the compiled form reads the block lists."""
    offsets = torch.tensor([0, 300, 301, 450], dtype=torch.int32)
    q, k, v = torch.randn(3, 1, 2, 450, 16, generator=torch.Generator().manual_seed(0))
    block_mask = rt.create_block_mask(offsets, causal="top_left")
    assert block_mask.full_kv_num_blocks.sum() > 0
    dense = ragged.attention_mask(offsets, causal="top_left")
    torch.testing.assert_close(
        torch.compile(flex.flex_attention)(q, k, v, block_mask=block_mask),
        torch.nn.functional.scaled_dot_product_attention(q, k, v, dense),
    )


def test_the_manual_and_docstrings_cover_the_module():
    callables = {name: getattr(rt, name) for name in rt.__all__}
    for name, value in {**callables, **dict(list_public_callables(rt.MaskState, ""))}.items():
        assert f"{name.removeprefix('.')}(" in MANUAL
        assert all(contains_word(value.__doc__, word) for word in list_parameters(value)), name
