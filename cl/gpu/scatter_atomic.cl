/* Integer scatters whose result does not depend on the order of the updates. */
#include "cl/common/numeric.h"
#include "cl/common/params/scatter.h"
#include "cl/gpu/index_space.h"

/* After resolve_indices; one work-item for each element of each update. `dtype` is a 32-bit integer
 * type, or for sums a 64-bit one. */
RG_GPU_KERNEL reduce_atomically(RG_BUFFER(uchar, target), RG_BUFFER(const uchar, values),
                                RG_INTEGER_BUFFER(keys), RG_OUTER_DIMENSIONS(outer_updates),
                                RG_OUTER_DIMENSIONS(outer_columns),
                                const rg_gpu_scatter_params params, RG_STATUS_PARAMETERS)
{
    RG_BIND(target);
    RG_BIND(values);
    RG_BIND_INTEGERS(keys);
    RG_BIND(outer_updates);
    RG_BIND(outer_columns);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const uint update = (uint)get_global_id(0) / params.columns.count;
    const uint column = (uint)get_global_id(0) - update * params.columns.count;
    if (status.is_skipped || update >= params.updates.count)
        return;
    const rg_location location = rg_locate(&params.columns, outer_columns, column);
    __global uint *element =
        (__global uint *)(target + rg_load_integer(keys, update) * params.terms.axes[0].stride +
                          location.offset);
    __global const uint *value =
        (__global const uint *)(values + location.value_offset +
                                rg_locate(&params.updates, outer_updates, update).value_offset);
    const uint low = value[0];
    if (rg_element_size(params.dtype) == 8) {
        /* Each carry out of the low half is added to the high half by the update that caused it. */
        const uint high = value[1] + (atomic_add(&element[0], low) + low < low);
        if (high != 0)
            atomic_add(&element[1], high);
    } else if (params.op == RG_REDUCE_SUM) {
        atomic_add(element, low);
    } else if (params.op == RG_REDUCE_MIN && params.dtype == RG_INT32) {
        atomic_min((__global int *)element, (int)low);
    } else if (params.op == RG_REDUCE_MIN) {
        atomic_min(element, low);
    } else if (params.dtype == RG_INT32) {
        atomic_max((__global int *)element, (int)low);
    } else {
        atomic_max(element, low);
    }
}
