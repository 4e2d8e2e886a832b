"""Packs a directory of Parquet files of token lists into fixed-width rows, on Dask.

    python examples/pack_corpus.py INPUT OUTPUT --width 2048 [--scheduler ADDRESS]

Each row group of INPUT is one task, which writes one file with the columns input_ids,
position_ids, labels and segment_ids. The output does not depend on the number of workers. It is
written to OUTPUT.partial, which is renamed to OUTPUT when every task has finished.

It needs pyarrow and dask[distributed]. With --scheduler, the workers need libragged and pyarrow,
and must see INPUT and OUTPUT at the same paths.
"""

import argparse
import itertools
import sys
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import ragged
from distributed import Client, as_completed

COLUMN_TYPES = {
    "input_ids": "int32",
    "position_ids": "int32",
    "labels": "int64",
    "segment_ids": "int32",
}
# Sequences that are packed together. It bounds a worker's memory, whatever the row group's size.
SEQUENCES_PER_BATCH = 8192
MAX_PENDING_TASKS = 1024


@dataclass(frozen=True)
class Task:
    source: Path
    row_group: int
    target: Path


def pack_row_group(task: Task, column: str, width: int, pad_id: int) -> tuple[int, int]:
    """Writes task.target, and returns the numbers of tokens and of rows."""
    schema = pa.schema(
        {name: pa.list_(pa.type_for_alias(dtype), width) for name, dtype in COLUMN_TYPES.items()}
    )
    # Dask runs a task again if it loses the worker, so each attempt has its own temporary file.
    temporary = task.target.with_name(f".{uuid.uuid4().hex}.tmp")
    ctx = ragged.Context("host", threads=1)
    token_count = row_count = 0
    with (
        pq.ParquetFile(task.source, buffer_size=1 << 20, pre_buffer=False) as source,
        pq.ParquetWriter(temporary, schema) as writer,
    ):
        batches = source.iter_batches(SEQUENCES_PER_BATCH, [task.row_group], [column])
        for index, batch in enumerate(batches):
            try:
                values, offsets = ragged.concat_sequences(batch[column], ctx=ctx)
                packed = ragged.pack_sequences(
                    values, offsets, width, pad_id, value_dtype="int32", ctx=ctx
                )
            except (TypeError, ValueError) as error:
                raise ValueError(
                    f"{task.source}, row group {task.row_group}, in the batch that starts at row "
                    f"{index * SEQUENCES_PER_BATCH}: {error}"
                ) from None
            columns = [
                pa.FixedSizeListArray.from_arrays(
                    getattr(packed, name).ravel().astype(dtype, copy=False), width
                )
                for name, dtype in COLUMN_TYPES.items()
            ]
            writer.write_table(pa.table(columns, schema=schema))
            token_count += len(values)
            row_count += len(packed.input_ids)
    temporary.replace(task.target)
    return token_count, row_count


def count_row_groups(path: Path, column: str) -> int:
    """Also checks that `column` is a list of integers."""
    try:
        source = pq.ParquetFile(path)
    except pa.ArrowInvalid as error:
        raise ValueError(f"{path}: {error}") from None
    with source:
        schema = source.schema_arrow
        if column not in schema.names:
            raise ValueError(f"{path} has no column {column!r}; its columns are {schema.names}")
        column_type = schema.field(column).type
        if not pa.types.is_nested(column_type) or not pa.types.is_integer(
            getattr(column_type, "value_type", column_type)
        ):
            raise ValueError(
                f"{column!r} in {path} is {column_type}, but must be a list of integers"
            )
        return int(source.num_row_groups)


def generate_tasks(row_group_counts: dict[Path, int], directory: Path) -> Iterator[Task]:
    indices = itertools.count()
    for path, row_group_count in row_group_counts.items():
        for row_group in range(row_group_count):
            yield Task(path, row_group, directory / f"part-{next(indices):08}.parquet")


def remove_files(directory: Path, pattern: str) -> None:
    for path in directory.glob(pattern):
        path.unlink()


def pack_corpus(arguments: argparse.Namespace) -> None:
    paths = sorted(arguments.input.resolve().rglob("*.parquet"))
    if not paths:
        raise ValueError(f"{arguments.input} has no *.parquet files")
    output = arguments.output.resolve()
    if output.exists():
        raise ValueError(f"{output} exists; OUTPUT must be a new directory")
    row_group_counts = {path: count_row_groups(path, arguments.column) for path in paths}
    staging = output.with_name(f"{output.name}.partial")
    staging.mkdir(parents=True, exist_ok=True)
    remove_files(staging, "part-*.parquet")  # An interrupted run may have had other options.

    tasks, task_count = generate_tasks(row_group_counts, staging), sum(row_group_counts.values())
    local_options = {
        "n_workers": arguments.workers,
        "threads_per_worker": 1,
        "dashboard_address": None,
    }
    token_count = row_count = 0
    with Client(arguments.scheduler) if arguments.scheduler else Client(**local_options) as client:
        pending = as_completed()

        def submit_tasks(count: int) -> None:
            for task in itertools.islice(tasks, count):
                options = arguments.column, arguments.width, arguments.pad_id
                pending.add(client.submit(pack_row_group, task, *options, pure=False))

        submit_tasks(MAX_PENDING_TASKS)
        for finished_count, future in enumerate(pending, 1):
            task_token_count, task_row_count = future.result()
            token_count += task_token_count
            row_count += task_row_count
            submit_tasks(1)
            end = "\r" if sys.stderr.isatty() and finished_count < task_count else "\n"
            print(f"{finished_count} of {task_count} row groups", end=end, file=sys.stderr)
    remove_files(staging, ".*.tmp")
    staging.rename(output)
    padding_count = row_count * arguments.width - token_count
    print(f"{token_count} tokens in {row_count} rows, with {padding_count} of padding")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("input", type=Path, help="a directory of Parquet files")
    parser.add_argument("output", type=Path, help="the directory to create")
    parser.add_argument("--width", type=int, required=True, help="tokens in each output row")
    parser.add_argument("--column", default="input_ids", help="the token lists (input_ids)")
    parser.add_argument("--pad-id", type=int, default=0, help="the padding token (0)")
    cluster = parser.add_mutually_exclusive_group()
    cluster.add_argument("--workers", type=int, help="local worker processes (one for each CPU)")
    cluster.add_argument("--scheduler", metavar="ADDRESS", help="a running Dask scheduler")
    arguments = parser.parse_args()
    for name in "width", "workers":
        if (value := getattr(arguments, name)) is not None and value < 1:
            parser.error(f"--{name} is {value}, but must be at least 1")
    try:
        pack_corpus(arguments)
    except (OSError, ValueError) as error:
        sys.exit(f"{parser.prog}: {error}")
    except KeyboardInterrupt:
        sys.exit(f"{parser.prog}: interrupted; {arguments.output} was not created")


if __name__ == "__main__":
    main()
