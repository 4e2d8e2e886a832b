"""Two collate functions for a PyTorch DataLoader: padded batches, and packed ones with no padding.

    python examples/collate.py [FILE] [--tokenizer NAME]

tokenises the lines of FILE (by default, this file) and checks every batch against Hugging Face's
tokenizer.pad and DataCollatorWithFlattening. It needs torch and transformers.
"""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal

import ragged
import torch
from transformers import AutoTokenizer, DataCollatorWithFlattening

Examples = list[dict[str, list[int]]]
Batch = dict[str, Any]
Collator = Callable[[Examples], Batch]
Side = Literal["right", "left"]
IGNORE_INDEX = -100  # the label that the loss skips


def pad_tokens(examples: Examples, side: Side, multiple_of: int, value: int) -> tuple[Any, Any]:
    """(tokens, mask), each [batch, width]."""
    sequences = [example["input_ids"] for example in examples]
    tokens = (ragged.pad_left if side == "left" else ragged.pad_right)(
        sequences, multiple_of, value
    )
    mask = ragged.length_mask([len(sequence) for sequence in sequences], tokens.shape[1], side)
    return torch.from_numpy(tokens), torch.from_numpy(mask)


def make_labels(tokens: Any, positions: Any) -> Any:
    """The model shifts the labels, so a first token would be predicted from another sequence."""
    labels = ragged.copy(tokens)
    ragged.masked_fill(labels, positions == 0, IGNORE_INDEX)
    return labels


def collate_padded(
    examples: Examples, pad_id: int, side: Side = "right", multiple_of: int = 8
) -> Batch:
    """One row for each example. Positions start at its first token, on either `side` of padding."""
    tokens, mask = pad_tokens(examples, side, multiple_of, pad_id)
    positions = ragged.repad(ragged.position_ids(ragged.offsets_from_lengths(mask.sum(1))), mask)
    return {
        "input_ids": tokens,
        "attention_mask": mask.long(),
        "position_ids": positions,
        "labels": make_labels(tokens, positions),  # Padding has position 0 too.
    }


def collate_packed(
    examples: Examples, dtype: Any = torch.float32, flash_attention: bool = False
) -> Batch:
    """One row of tokens, in which a token attends only to its own example.

    Eager and SDPA attention ignore cu_seq_lens, and transformers derives a mask from position_ids
    only when the model's cache is off. So the batch has an additive causal mask of the model's
    `dtype`. With `flash_attention` it has none, since FlashAttention reads cu_seq_lens instead.
    """
    tokens, offsets = ragged.unpad(*pad_tokens(examples, "right", 1, 0), torch.int32)
    positions = ragged.position_ids(offsets)
    max_length = ragged.max_length(offsets)
    batch = {
        "input_ids": tokens[None],
        "labels": make_labels(tokens, positions)[None],
        "position_ids": positions[None],
        "seq_idx": ragged.segment_ids(offsets, torch.int32)[None],
        "cu_seq_lens_q": offsets,
        "cu_seq_lens_k": offsets,
        "max_length_q": max_length,
        "max_length_k": max_length,
    }
    if not flash_attention:
        mask = torch.full((1, 1, len(tokens), len(tokens)), torch.finfo(dtype).min, dtype=dtype)
        ragged.masked_fill(mask, ragged.attention_mask(offsets, causal="top_left"), 0)
        batch["attention_mask"] = mask
    return batch


def compare_batches(examples: Examples, collate: Collator, reference: Collator) -> None:
    """Raises AssertionError if a batch differs in any key that `reference` returns."""
    loader = partial(torch.utils.data.DataLoader, examples, batch_size=16)
    for batch, expected in zip(
        loader(collate_fn=collate, num_workers=2), loader(collate_fn=reference), strict=True
    ):
        actual = {key: batch[key] for key in expected}
        torch.testing.assert_close(actual, dict(expected), rtol=0, atol=0)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("file", nargs="?", type=Path, default=Path(__file__))
    parser.add_argument("--tokenizer", default="distilbert/distilgpt2")
    arguments = parser.parse_args()
    try:
        lines = arguments.file.read_text(encoding="utf-8-sig").splitlines()
        tokenizer = AutoTokenizer.from_pretrained(arguments.tokenizer)
    except (OSError, UnicodeDecodeError) as error:
        sys.exit(f"{parser.prog}: {error}")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    examples = [{"input_ids": ids} for line in lines if (ids := tokenizer.encode(line))]

    sides: list[Side] = ["right", "left"]
    for side in sides:
        collate = partial(collate_padded, pad_id=tokenizer.pad_token_id, side=side)
        compare_batches(
            examples,
            collate,
            partial(tokenizer.pad, padding_side=side, pad_to_multiple_of=8, return_tensors="pt"),
        )
    compare_batches(
        examples,
        partial(collate_packed, flash_attention=True),
        DataCollatorWithFlattening(return_flash_attn_kwargs=True, return_seq_idx=True),
    )
    tokens = sum(len(example["input_ids"]) for example in examples)
    print(f"{len(examples)} lines, {tokens} tokens: every batch equals Hugging Face's")


if __name__ == "__main__":
    main()
