#!/bin/sh
# 1, 2 and 3 local ranks give the result of byte_pipeline.
# shellcheck source=examples/tests/common.sh
. "${srcdir:-.}/examples/tests/common.sh"

# Open MPI: run in a container, on fewer cores than ranks, and through shared memory alone.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=^tcp,openib,ofi,uct
export RAGGED_THREADS=1
# MPI libraries do not free their own memory at exit.
export ASAN_OPTIONS="${ASAN_OPTIONS-}:detect_leaks=0"

run_on_ranks() {
    ranks=$1
    shift
    "${MPIRUN:-mpirun}" -n "$ranks" "./examples/mpi_pipeline${EXEEXT-}" "$@" >"$out" 2>&1
}

set -- --batch 4 --rule sample:1
expect_exit_status 0 examples/byte_pipeline --device host "$@"
result=$(grep '^Result' "$out")

for count in 1 2 3; do
    run_without_opencl run_on_ranks "$count" "$@" || fail "$count ranks"
    expect_output "^$result\$"
    expect_output "^Rank $((count - 1)) of $count ran [1-9][0-9]* batches on host"
done

if run_on_ranks 2 --device host "$scratch/missing"; then
    fail "a missing file was no error"
fi
expect_output 'cannot read '
