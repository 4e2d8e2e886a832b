/* Gathers words of WORD_SIZE bytes through up to four index arrays. The grid is the flat output. */
#include "cl/common/params/gather.h"
#include "cl/gpu/index_space.h"

typedef RG_WORD_TYPE(WORD_SIZE) word;

#if WORD_SIZE == 16
#define GATHER_WORDS gather_vectors
#define MAKE_FILL_WORD(pattern) as_uint4((ulong2)(pattern))
#else
#define GATHER_WORDS gather_elements
#define MAKE_FILL_WORD(pattern) ((word)(pattern))
#endif

RG_GPU_KERNEL GATHER_WORDS(RG_BUFFER(word, out), RG_BUFFER(const uchar, table), RG_TERM_BUFFERS,
                           RG_OUTER_DIMENSIONS(outer), const rg_gpu_gather_params params,
                           RG_STATUS_PARAMETERS)
{
    RG_BIND(out);
    RG_BIND(table);
    RG_BIND_TERMS(indices);
    RG_BIND(outer);
    const rg_kernel_status status = rg_begin_kernel(status_buffer, &launch_info);
    if (status.is_skipped)
        return;
    const rg_indexed_items items =
        rg_locate_indexed_items(&status, &params.words, outer, &params.terms, indices,
                                RG_TILE_ITEM(GROUP_ID, 0), ITEM_COUNT);
    word words[ITEM_COUNT];
    RG_EACH_ITEM (k, ITEM_COUNT) {
        words[k] = MAKE_FILL_WORD(params.fill_pattern);
        if (items.selected_set >> k & 1)
            words[k] = *(__global const word *)(table + items.offsets[k]);
    }
    RG_EACH_ITEM (k, ITEM_COUNT) {
        if (RG_TILE_ITEM(GROUP_ID, k) < params.words.count)
            out[RG_TILE_ITEM(GROUP_ID, k)] = words[k];
    }
}
