#include "primitives/locate.h"

#include "cl/common/tuning.h"
#include "primitives/scan.h"
#include "runtime/validation.h"

#define CPU_SOURCE "cl/cpu/locate.c"
#define GPU_SOURCE "cl/gpu/locate.cl"

static rg_validator validate_positions, validate_slices;

RG_DEFINE_CPU_KERNEL(locate_positions, CPU_SOURCE, .validate = validate_positions);
RG_DEFINE_CPU_KERNEL(locate_many_positions, CPU_SOURCE, .validate = validate_positions);
RG_DEFINE_CPU_KERNEL(sum_pages, CPU_SOURCE, .validate = validate_slices);
RG_DEFINE_CPU_KERNEL(locate_slices, CPU_SOURCE, .validate = validate_slices);
RG_DEFINE_HOST_KERNEL(list_sentences);
RG_DEFINE_GPU_KERNEL(locate_positions, GPU_SOURCE, rg_locate_params,
                     .validate = validate_positions);
RG_DEFINE_GPU_KERNEL(sum_pages, GPU_SOURCE, rg_corpus_params, .validate = validate_slices);
RG_DEFINE_GPU_KERNEL(locate_slices, GPU_SOURCE, rg_corpus_params, .validate = validate_slices);

/* Completes a launch of `item_count` items for either kind of kernel. */
static void launch_items(rg_call *call, const rg_kernel *cpu_kernel, const rg_kernel *gpu_kernel,
                         rg_launch *launch)
{
    launch->kernel = call->uses_gpu_kernels ? gpu_kernel : cpu_kernel;
    if (call->uses_gpu_kernels)
        launch->group_count = rg_ceil_div(launch->item_count, call->group_size);
    rg_launch_kernel(call, launch);
}

void rg_locate_positions(rg_call *call, rg_address sequences, rg_address within,
                         const rg_tensor *offsets, rg_address positions, int64_t position_count)
{
    rg_locate_params params = {offsets->shape[0] - 1, position_count, offsets->strides[0],
                               offsets->dtype};
    const bool checks_all = params.sequence_count / RG_LOCATE_FULL_CHECK_RATIO < position_count;
    const rg_address bound_offsets =
        checks_all ? rg_bind_offsets(call, offsets, "offsets", RG_NO_LIMIT, RG_NO_LIMIT)
                   : rg_bind_view(call, offsets, RG_BIND_READ);
    if (checks_all) {
        params.offset_stride = 1;
        params.offset_dtype = bound_offsets.is_int32 ? RG_INT32 : RG_INT64;
    }
    launch_items(
        call, checks_all ? &rg_cpu_kernel_locate_many_positions : &rg_cpu_kernel_locate_positions,
        &rg_gpu_kernel_locate_positions,
        &(rg_launch){RG_BUFFERS(sequences, within, bound_offsets, positions), .params = &params,
                     RG_ARGUMENT_NAMES("positions", "offsets"), .item_count = position_count,
                     .item_bytes = checks_all ? 64 : 256});
}

rg_corpus rg_index_corpus(rg_call *call, const rg_tensor *sizes)
{
    const int64_t page_count = rg_ceil_div(sizes->shape[0], RG_PAGE_LENGTH);
    rg_corpus corpus = {.params = {sizes->shape[0], page_count, 0}};
    corpus.sizes = rg_bind_integers(call, sizes, "sizes");
    corpus.page_starts = rg_allocate_scratch(call, 8 * (page_count + 1));
    const rg_address page_sums = rg_advance_address(corpus.page_starts, 8);
    launch_items(call, &rg_cpu_kernel_sum_pages, &rg_gpu_kernel_sum_pages,
                 &(rg_launch){RG_BUFFERS(page_sums, corpus.sizes), .params = &corpus.params,
                              .argument_name = "sizes", .item_count = page_count,
                              .item_bytes = (int64_t)8 * RG_PAGE_LENGTH});
    rg_prefix_sum(call, corpus.page_starts, page_sums, page_count, "sizes");
    return corpus;
}

void rg_locate_slices(rg_call *call, rg_address out, const rg_corpus *corpus, rg_address slices,
                      int64_t slice_count)
{
    rg_corpus_params params = corpus->params;
    params.slice_count = slice_count;
    launch_items(call, &rg_cpu_kernel_locate_slices, &rg_gpu_kernel_locate_slices,
                 &(rg_launch){RG_BUFFERS(out, corpus->sizes, corpus->page_starts, slices),
                              .params = &params, .argument_name = "slices",
                              .item_count = slice_count, .item_bytes = 64});
}

void rg_list_sentences(rg_call *call, rg_address out, const rg_corpus *corpus)
{
    RG_LAUNCH_CPU(call, list_sentences, RG_BUFFERS(out, corpus->sizes, corpus->page_starts),
                  .params = &corpus->params, .item_count = corpus->params.page_count,
                  .item_bytes = (int64_t)16 * RG_PAGE_LENGTH);
}

/* Few positions in offsets of every integer size, and many in int32 and int64. */
static void validate_positions(rg_call *call, rg_validation *validation)
{
    for (int i = 0; i < 6; i++) {
        const rg_dtype dtypes[] = {RG_UINT8, RG_INT16, RG_UINT32, RG_INT64, RG_INT32, RG_INT64};
        const rg_dtype index_dtype = i % 2 ? RG_INT64 : RG_INT32;
        const int64_t count = i == 0 ? 1 : i < 4 ? 20 : 300;
        const rg_tensor *offsets = rg_create_test_tensor(validation, RG_DATA_OFFSETS, dtypes[i], 1,
                                                         (int64_t[]){i == 0 ? 17 : 2000});
        const rg_address sequences =
            rg_create_test_buffer(validation, RG_DATA_ZEROS, index_dtype, count);
        const rg_address within =
            rg_create_test_buffer(validation, RG_DATA_ZEROS, index_dtype, count);
        rg_locate_positions(call, sequences, within, offsets,
                            rg_create_test_buffer(validation, RG_DATA_OFFSETS, index_dtype, count),
                            count);
    }
}

static void validate_slices(rg_call *call, rg_validation *validation)
{
    enum { SENTENCE_COUNT = 2003, SLICE_COUNT = 150 };
    for (int i = 0; i < 3; i++) {
        const rg_dtype index_dtype = i == 0 ? RG_INT32 : RG_INT64;
        const rg_corpus corpus = rg_index_corpus(
            call, rg_create_test_tensor(validation, RG_DATA_INDICES, i == 2 ? RG_INT64 : RG_INT32,
                                        1, (int64_t[]){SENTENCE_COUNT}));
        const rg_address out =
            rg_create_test_buffer(validation, RG_DATA_ZEROS, index_dtype, (int64_t)3 * SLICE_COUNT);
        rg_locate_slices(call, out, &corpus,
                         rg_create_test_buffer(validation, RG_DATA_OFFSETS, index_dtype,
                                               (int64_t)2 * SLICE_COUNT),
                         SLICE_COUNT);
    }
}
