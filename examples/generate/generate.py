"""Exports a GPT-2 checkpoint as model.h describes, tokenises prompts, and runs the C program."""

import argparse
import hashlib
import json
import os
import sys
from pathlib import Path

import numpy as np
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

FILES = ["config.json", "model.safetensors", "tokenizer.json"]
SUBLAYERS = ["ln_1", "attn.c_attn", "attn.c_proj", "ln_2", "mlp.c_fc", "mlp.c_proj"]
MODEL_MAGIC = 0x32545047
# What the C program implements; each is also transformers' default.
REQUIRED_CONFIG = {
    "model_type": "gpt2",
    "activation_function": "gelu_new",
    "layer_norm_epsilon": 1e-5,
    "n_inner": None,
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "tie_word_embeddings": True,
}
PROGRAM_OPTIONS = {
    "--tokens": "new tokens for each prompt, at most (default: 40)",
    "--batch": "requests that run together (default: 8)",
    "--temperature": "0 is greedy (default: 0)",
    "--top-k": "0 keeps every token (default: 0)",
    "--top-p": "(default: 1)",
    "--seed": "of every request (default: 0)",
}


def find_checkpoint(model: str) -> Path:
    directory = Path(model)
    if not directory.is_dir():
        try:
            directory = Path(snapshot_download(model, allow_patterns=FILES))
        except Exception as error:
            sys.exit(
                f"generate: --model {model} is not a directory, and its download failed: {error}"
            )
    if missing := [name for name in FILES if not (directory / name).is_file()]:
        sys.exit(f"generate: --model {model} lacks {', '.join(missing)}")
    return directory


def decode_vocabulary(tokenizer: Tokenizer, size: int) -> list[bytes]:
    """Byte-level BPE writes printable bytes as themselves, and the others from U+0100 on."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in printable]
    table = {chr(b): bytes([b]) for b in printable} | {
        chr(256 + i): bytes([b]) for i, b in enumerate(others)
    }
    tokens = (tokenizer.id_to_token(index) or "" for index in range(size))
    return [b"".join(table.get(c) or c.encode() for c in token) for token in tokens]


def export_model(directory: Path, tokenizer: Tokenizer, path: Path) -> None:
    config = json.loads((directory / "config.json").read_text(encoding="utf-8"))
    for key, expected in REQUIRED_CONFIG.items():
        if config.get(key, expected) != expected:
            sys.exit(f"generate: the model's {key} is {config[key]!r}; it must be {expected!r}")
    weights = {
        k.removeprefix("transformer."): v
        for k, v in load_file(directory / "model.safetensors").items()
    }
    modules = [f"h.{layer}.{name}" for layer in range(config["n_layer"]) for name in SUBLAYERS]
    names = ["wte.weight", "wpe.weight"]
    names += [f"{module}.{part}" for module in [*modules, "ln_f"] for part in ("weight", "bias")]
    fields = ["n_layer", "n_head", "n_embd", "vocab_size", "n_positions", "eos_token_id"]
    tokens = decode_vocabulary(tokenizer, config["vocab_size"])

    path.parent.mkdir(parents=True, exist_ok=True)
    partial_path = path.with_suffix(f".{os.getpid()}")
    with partial_path.open("wb") as file:
        np.array([MODEL_MAGIC, *(config[field] for field in fields)], np.int32).tofile(file)
        for name in names:
            weights[name].astype(np.float32).tofile(file)
        np.cumsum([0, *map(len, tokens)], dtype=np.int32).tofile(file)
        file.write(b"".join(tokens))
    partial_path.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompts", nargs="+", metavar="PROMPT")
    parser.add_argument(
        "--model",
        default="distilbert/distilgpt2",
        help="a name on the Hugging Face hub, or a directory (default: %(default)s)",
    )
    parser.add_argument(
        "--program",
        type=Path,
        default=Path("examples/generate/generate"),
        help="the C program; exported models are kept beside it (default: %(default)s)",
    )
    for option, description in PROGRAM_OPTIONS.items():
        parser.add_argument(option, dest=option, metavar="N", help=description)
    args = parser.parse_intermixed_args()
    if not args.program.is_file():
        parser.error(f"--program {args.program} does not exist; run make first")
    if "" in args.prompts:
        parser.error("a PROMPT is empty")

    directory = find_checkpoint(args.model)
    tokenizer = Tokenizer.from_file(str(directory / "tokenizer.json"))
    version = [(str(p.resolve()), p.stat().st_mtime_ns) for p in (directory / f for f in FILES)]
    path = (
        args.program.parent
        / "models"
        / f"{hashlib.sha256(repr(version).encode()).hexdigest()[:16]}.bin"
    )
    if not path.exists():
        export_model(directory, tokenizer, path)
    options = [
        f"{key}={value}"
        for key, value in vars(args).items()
        if key in PROGRAM_OPTIONS and value is not None
    ]
    prompts = [",".join(map(str, tokenizer.encode(prompt).ids)) for prompt in args.prompts]
    os.execv(args.program, [args.program, *options, path, *prompts])


if __name__ == "__main__":
    main()
