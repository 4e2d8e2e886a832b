#!/bin/sh
# Checks and benchmarks this machine's OpenCL devices. Needs no build tools.
#
#   ./run.sh [STEP...]
#
#   devices   lists the devices
#   gpu       times every workload beside PyTorch CUDA; skipped without it
#   check     compares every operation with plain C
#   demo      runs the examples
#   tests     runs the C test suite
#   bench     times every workload from C
#   python    times every workload beside the CPU peers
#
# The default is the first four; the others take several minutes each. RAGGED_DEVICE selects the
# device, such as opencl:gpu. Reports are written to $OUT, or to ./ragged-reports.
set -u
bundle_directory=$(cd "$(dirname "$0")" && pwd)
output_directory=${OUT:-$PWD/ragged-reports}
mkdir -p "$output_directory" && cd "$output_directory" || exit 1

export LD_LIBRARY_PATH="$bundle_directory/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export PYTHONPATH="$bundle_directory/python" RAGGED_DEVICE="${RAGGED_DEVICE:-opencl}"
libraries=$(PATH=$PATH:/sbin ldconfig -p)
case $libraries in
*libOpenCL.so.1*) ;;
*) LD_LIBRARY_PATH=$LD_LIBRARY_PATH:$bundle_directory/loader ;;
esac
# Containers often have NVIDIA's driver without its ICD file.
case $libraries in
*libnvidia-opencl.so.1*)
    [ -e /etc/OpenCL/vendors/nvidia.icd ] ||
        export OCL_ICD_VENDORS="${OCL_ICD_VENDORS:-libnvidia-opencl.so.1}"
    ;;
esac

# run_comparison CONDITION REQUIREMENT [OPTION...]: compare.py, if the Python CONDITION is true.
run_comparison() {
    if python3 -c "import sys, numpy, torch; sys.exit(sys.version_info < (3, 11) or not $1)" 2>/dev/null; then
        shift 2
        python3 "$bundle_directory/bench/compare.py" "$@"
    else
        echo "Skipped: this step needs Python 3.11 or later, with NumPy and $2."
    fi
}

run_step() {
    bin=$bundle_directory/bin
    case $1 in
    devices) "$bin/ragged" devices ;;
    gpu)
        run_comparison 'torch.cuda.is_available()' 'PyTorch CUDA' \
            --gpu --device "$RAGGED_DEVICE" --json gpu.json
        ;;
    check) "$bin/ragged" check --device "$RAGGED_DEVICE" ;;
    demo)
        "$bin/byte_pipeline" "$bundle_directory/manual.txt" --device "$RAGGED_DEVICE" &&
            "$bin/varlen_batch" && "$bin/kv_cache" && "$bin/own_queue"
        ;;
    tests) sh "$bundle_directory/run-tests.sh" "$(nproc)" "" "$bundle_directory"/tests/test_* ;;
    bench) "$bin/ragged" bench --device "$RAGGED_DEVICE" ;;
    python) run_comparison True PyTorch ;;
    *) echo "Unknown step '$1'; the steps are devices, gpu, check, demo, tests, bench and python." && false ;;
    esac
}

[ $# -gt 0 ] || set -- devices gpu check demo
rm -f failed.txt
for step; do
    echo "==> $step"
    { run_step "$step" 2>&1 || echo "$step" >>failed.txt; } | tee "$step.txt"
done
if [ -e failed.txt ]; then
    echo "Failed: $(xargs <failed.txt). The reports are in $output_directory."
    exit 1
fi
echo "Passed. The reports are in $output_directory."
