"""group_by_key against NumPy, and expert routing against transformers."""

import numpy as np
import pytest
import ragged
from hypothesis import given
from hypothesis import strategies as st
from support import assert_integers, result_dtypes, rngs


@given(
    rngs,
    st.sampled_from([(0,), (37,), (700, 2), (5, 0)]),
    st.integers(1, 9),
    st.integers(1, 5),
    result_dtypes,
)
def test_group_by_key(backend, rng, shape, group_count, multiple_of, dtype):
    keys = rng.integers(-1, group_count, shape)
    order, offsets, inverse = [], [0], np.full(keys.size, -1)
    for group in range(group_count):
        members = np.flatnonzero(keys == group)
        inverse[members] = len(order) + np.arange(len(members))
        order += [*np.nonzero(keys == group)[0], *[-1] * (-len(members) % multiple_of)]
        offsets.append(len(order))
    length = keys.size + group_count * (multiple_of - 1)
    order += [-1] * (length + -length % multiple_of - len(order))
    actual = backend.call(ragged.group_by_key, keys, group_count, multiple_of, dtype=dtype)
    for result, expected in zip(actual, (order, inverse.reshape(shape), offsets), strict=True):
        assert_integers(result, expected, dtype)


def test_expert_routing_matches_mixtral(backend):
    torch = pytest.importorskip("torch")
    mixtral = pytest.importorskip("transformers.models.mixtral.modeling_mixtral")
    torch.manual_seed(0)
    expert_count, hidden_size = 8, 32
    config = mixtral.MixtralConfig(
        hidden_size=hidden_size,
        intermediate_size=48,
        num_local_experts=expert_count,
        num_experts_per_tok=2,
        experts_implementation="eager",
    )
    block = mixtral.MixtralSparseMoeBlock(config).eval().requires_grad_(False)
    for parameter in block.parameters():
        parameter.normal_(std=0.2)
    tokens = torch.randn(75, hidden_size)
    _, weights, experts = block.gate(tokens)

    order, inverse, offsets = backend.call(ragged.group_by_key, experts.numpy(), expert_count, 4)
    rows = torch.from_numpy(backend.call(ragged.gather_rows, tokens.numpy(), order))
    for expert in range(expert_count):
        group = rows[offsets[expert] : offsets[expert + 1]]
        gate, up = (group @ block.experts.gate_up_proj[expert].T).chunk(2, dim=-1)
        group[:] = (torch.nn.functional.silu(gate) * up) @ block.experts.down_proj[expert].T
    actual = backend.call(ragged.combine_rows, rows.numpy(), inverse, weights.numpy())
    np.testing.assert_allclose(actual, block(tokens[None])[0].numpy(), rtol=1e-4, atol=1e-5)


def test_bad_arguments(backend):
    with pytest.raises(IndexError, match="keys: index 3 at position 1"):
        backend.call(ragged.group_by_key, np.array([0, 3]), 3)
    with pytest.raises(ValueError, match="multiple_of is 0"):
        backend.call(ragged.group_by_key, np.array([0]), 3, 0)
