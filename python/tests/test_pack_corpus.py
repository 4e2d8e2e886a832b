"""The Dask example, on the bytes of the manual's paragraphs as tokens."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")
distributed = pytest.importorskip("distributed")
ROOT = Path(__file__).parents[2]
WIDTH = 256


def run_example(*arguments):
    command = [sys.executable, ROOT / "examples/pack_corpus.py", f"--width={WIDTH}", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.fixture
def corpus(tmp_path):
    """(directory, sequences)."""
    directory, sequences = tmp_path / "corpus", []
    directory.mkdir()
    for page in sorted(ROOT.glob("docs/*.md"))[:3]:
        paragraphs = [list(text) for text in page.read_bytes().split(b"\n\n")] + [[]]
        table = pa.table({"input_ids": pa.array(paragraphs, pa.list_(pa.uint16()))})
        pq.write_table(table, directory / f"{page.stem}.parquet", row_group_size=20)
        sequences += paragraphs
    return directory, sequences


def test_every_token_is_packed_and_any_cluster_gives_the_same_files(corpus, tmp_path):
    directory, sequences = corpus
    process = run_example(directory, tmp_path / "local", "--workers=2")
    assert process.returncode == 0, process.stderr
    assert process.stdout.startswith(f"{sum(map(len, sequences))} tokens in ")
    assert "1 of " in process.stderr

    actual = []
    for row in pq.read_table(tmp_path / "local").to_pylist():
        tokens, segments = np.array(row["input_ids"]), np.array(row["segment_ids"])
        actual += [tokens[segments == segment].tolist() for segment in range(segments.max() + 1)]
        is_ignored = (segments < 0) | (np.array(row["position_ids"]) == 0)
        assert row["labels"] == np.where(is_ignored, -100, tokens).tolist()
    expected = [s[start : start + WIDTH] for s in sequences for start in range(0, len(s), WIDTH)]
    assert sorted(actual) == sorted(expected)

    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        process = run_example(
            directory, tmp_path / "remote", "--scheduler", cluster.scheduler_address
        )
    assert process.returncode == 0, process.stderr
    assert read_files(tmp_path / "remote") == read_files(tmp_path / "local")


def test_a_failed_run_leaves_no_output_and_can_be_repeated(corpus, tmp_path):
    directory, output = corpus[0], tmp_path / "packed"
    pq.write_table(pa.table({"input_ids": [[1], [2, None]]}), directory / "zz.parquet")
    process = run_example(directory, output, "--workers=1")
    assert process.returncode == 1
    assert "zz.parquet, row group 0" in process.stderr
    assert "null in row 1" in process.stderr
    assert not output.exists()

    for path in sorted(directory.iterdir())[1:]:
        path.unlink()
    assert run_example(directory, output, "--workers=1").returncode == 0
    assert len(read_files(output)) == pq.read_metadata(next(directory.iterdir())).num_row_groups


def test_bad_arguments(corpus, tmp_path):
    for arguments, message in [
        ((tmp_path / "missing", tmp_path / "packed"), "has no *.parquet files"),
        ((corpus[0], tmp_path), "OUTPUT must be a new directory"),
        ((corpus[0], tmp_path / "packed", "--column=text"), "has no column 'text'"),
    ]:
        process = run_example(*arguments)
        assert (process.returncode, message in process.stderr) == (1, True)
