#!/bin/sh
# ragged check, on a driver whose kernels do nothing after the first.
export RAGGED_CACHE_DIR=off OCL_ICD_VENDORS=pocl.icd OPENCL_LAYERS="$PWD/tests/robust/.libs/fault_layer.so"
./ragged check --device opencl --quick --strict topk_mask || exit "${RAGGED_TEST_NEEDS_LAYER:-77}"

report=$(FIRST_WRONG_PROGRAM=2 ./ragged check --device opencl --quick topk_mask)
status=$?
echo "$report"
[ $status -eq 1 ] && echo "$report" | grep -q 'topk_mask *failed: .*known-answer test'
