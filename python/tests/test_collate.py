"""The collate example: its batches give the right loss, and equal Hugging Face's."""

import re
import runpy
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
ROOT = Path(__file__).parents[2]
EXAMPLE = runpy.run_path(str(ROOT / "examples/collate.py"))
COLLATORS = {
    "right": partial(EXAMPLE["collate_padded"], pad_id=0),
    "left": partial(EXAMPLE["collate_padded"], pad_id=0, side="left"),
    "packed": EXAMPLE["collate_packed"],
}


def create_random_model():
    torch.manual_seed(0)
    config = transformers.GPT2Config(
        vocab_size=99, n_embd=32, n_layer=2, n_head=2, initializer_range=0.5
    )
    sequences = [torch.randint(99, (length,)).tolist() for length in (7, 1, 12, 3)]
    return transformers.GPT2LMHeadModel(config).eval(), sequences


def load_distilgpt2():
    name = "distilbert/distilgpt2"
    lines = ["The cat sat on the mat.", "Hi", "Paris is the capital of France.", "One, two, three"]
    sequences = transformers.AutoTokenizer.from_pretrained(name)(lines)["input_ids"]
    return transformers.AutoModelForCausalLM.from_pretrained(name), sequences


@pytest.mark.parametrize("load", [create_random_model, load_distilgpt2])
@torch.no_grad()
def test_batches_give_the_loss_of_separate_sequences(load):
    model, sequences = load()
    assert model.config.use_cache
    token_losses = [
        torch.nn.functional.cross_entropy(
            model(row[None]).logits[0, :-1], row[1:], reduction="none"
        )
        for row in map(torch.tensor, sequences)
    ]
    expected = torch.cat(token_losses).mean().item()
    examples = [{"input_ids": sequence} for sequence in sequences]
    for attention in "eager", "sdpa":
        model.set_attn_implementation(attention)
        losses = {
            name: model(**collate(examples)).loss.item() for name, collate in COLLATORS.items()
        }
        assert losses == pytest.approx(dict.fromkeys(COLLATORS, expected), rel=1e-5)


def test_batches_equal_hugging_faces():
    command = [sys.executable, ROOT / "examples/collate.py", ROOT / "docs/python.md"]
    process = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert process.returncode == 0, process.stderr
    assert re.match(r"\d{2,} lines, \d{3,} tokens: every batch equals", process.stdout)
