/* The positions, labels and segment ids of packed rows, with a work-item for each element. */
#include "cl/common/params/token_labels.h"
#include "cl/gpu/kernel.h"

RG_GPU_KERNEL write_token_labels(RG_INTEGER_BUFFER(position_ids), RG_INTEGER_BUFFER(labels),
                                 RG_INTEGER_BUFFER(segment_ids), RG_INTEGER_BUFFER(cu_seqlens),
                                 RG_BUFFER(const uchar, values), RG_INTEGER_BUFFER(offsets),
                                 RG_BUFFER(const long, slices), RG_BUFFER(const long, sequence_ids),
                                 const rg_label_params params, RG_STATUS_PARAMETERS)
{
    RG_BIND_INTEGERS(position_ids);
    RG_BIND_INTEGERS(labels);
    RG_BIND_INTEGERS(segment_ids);
    RG_BIND_INTEGERS(cu_seqlens);
    RG_BIND(values);
    RG_BIND_INTEGERS(offsets);
    RG_BIND(slices);
    RG_BIND(sequence_ids);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const long i = (long)get_global_id(0);
    if (status.is_first && cu_seqlens.data)
        rg_store_integer(cu_seqlens, params.sequence_count, params.element_count);
    if (status.is_skipped || i >= params.element_count)
        return;
    const long sequence = rg_lower_bound(offsets, 1, params.sequence_count, i + 1) - 1;
    const long position = i - rg_load_integer(offsets, sequence), id = sequence_ids[sequence];
    if (cu_seqlens.data && position == 0)
        rg_store_integer(cu_seqlens, sequence, i);
    if (position_ids.data)
        rg_store_integer(position_ids, i, position);
    if (segment_ids.data)
        rg_store_integer(segment_ids, i, id);
    if (labels.data)
        rg_store_integer(labels, i,
                         position < rg_get_first_labelled_position(id)
                             ? params.ignore_index
                             : rg_load_label(&status, values, slices[2 * sequence] + position,
                                             params.value_stride, (int)params.value_dtype));
}
