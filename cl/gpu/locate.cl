/* Finding the sequence that holds a flat position, with a work-item for each position, page or
 * slice. */
#include "cl/common/params/locate.h"
#include "cl/gpu/kernel.h"

RG_GPU_KERNEL locate_positions(RG_INTEGER_BUFFER(sequences), RG_INTEGER_BUFFER(within),
                               RG_BUFFER(const uchar, offsets), RG_INTEGER_BUFFER(positions),
                               const rg_locate_params params, RG_STATUS_PARAMETERS)
{
    RG_BIND_INTEGERS(sequences);
    RG_BIND_INTEGERS(within);
    RG_BIND(offsets);
    RG_BIND_INTEGERS(positions);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const long i = (long)get_global_id(0);
    if (!status.is_skipped && i < params.position_count)
        rg_locate_position(&status, &params, sequences, within, offsets, positions, i);
}

RG_GPU_KERNEL sum_pages(RG_BUFFER(long, page_sums), RG_INTEGER_BUFFER(sizes),
                        const rg_corpus_params params, RG_STATUS_PARAMETERS)
{
    RG_BIND(page_sums);
    RG_BIND_INTEGERS(sizes);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const long page = (long)get_global_id(0);
    if (!status.is_skipped && page < params.page_count)
        page_sums[page] = rg_sum_page(&status, sizes, params.sentence_count, page);
}

RG_GPU_KERNEL locate_slices(RG_INTEGER_BUFFER(out), RG_INTEGER_BUFFER(sizes),
                            RG_INTEGER_BUFFER(page_starts), RG_INTEGER_BUFFER(slices),
                            const rg_corpus_params params, RG_STATUS_PARAMETERS)
{
    RG_BIND_INTEGERS(out);
    RG_BIND_INTEGERS(sizes);
    RG_BIND_INTEGERS(page_starts);
    RG_BIND_INTEGERS(slices);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    const long i = (long)get_global_id(0);
    rg_corpus_cursor cursor = rg_make_corpus_cursor();
    if (!status.is_skipped && i < params.slice_count)
        rg_locate_slice(&status, &cursor, &params, rg_load_integer(page_starts, params.page_count),
                        out, sizes, page_starts, slices, i);
}
