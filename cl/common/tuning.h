/* The tuning table: tile sizes and thresholds, by primitive. No result depends on them. A name has
 * the class of device that it applies to (HOST, CPU or GPU), unless it applies to all. */
#ifndef RG_CL_TUNING_H
#define RG_CL_TUNING_H

/* Tasks of CPU kernels. */
#define RG_HOST_TASK_BYTES (128 << 10)
#define RG_CPU_DEVICE_TASK_BYTES (256 << 10)
#define RG_LIMITED_LOOP_TASK_BYTES 4096 /* on a GPU, or a device that ends long loops early */
#define RG_TASKS_PER_THREAD                                                                        \
    32 /* a task starts with cold misses, so tasks grow while this holds                           \
        */
#define RG_MAX_TASK_GROWTH 8
#define RG_STREAMING_OUTPUT_BYTES (12 << 20) /* a larger result would evict its own inputs */

/* Device memory and transfers. */
#define RG_MAX_CACHED_BLOCKS 512
#define RG_SHARED_MEMORY_LIMIT_BYTES (512 << 20) /* the default where the host's memory is used */
#define RG_DISCRETE_MEMORY_LIMIT_DIVISOR 4       /* elsewhere, this part of the largest buffer */
#define RG_MAX_COPIED_UPLOAD_BYTES (1 << 20)    /* a larger upload waits, instead of being copied */
#define RG_MAX_COPIED_DOWNLOAD_BYTES (64 << 10) /* a smaller download shares the status wait */
#define RG_MIN_ZERO_COPY_BYTES (32 << 10)       /* below it, a copy costs less than a new buffer */
#define RG_MIN_UNSTAGED_BYTES (1 << 20)         /* an indexed host tensor that stays on the host */

/* Scan. */
#define RG_SCAN_MAX_CHUNKS 2048          /* each chunk sums the totals of those before it */
#define RG_GPU_SCAN_ITEM_COUNT 4         /* consecutive elements for each work-item */
#define RG_GPU_SCAN_SINGLE_GROUP_TILES 4 /* up to this many, a second launch costs more */

/* Compaction. */
#define RG_GPU_COMPACT_ROW_ITEM_COUNT 4 /* words of rows for each work-item */
/* 16-byte vectors for each work-item. A tile must not be longer than a block of the mask. */
#define RG_GPU_COMPACT_VECTOR_COUNT(element_size) ((element_size) == 1 ? 2 : 4)
#define RG_GPU_COMPACT_UPDATE_ITEM_COUNT 8 /* elements for each work-item of a put or an add */
#define RG_GPU_COMPACT_OFFSET_ITEM_COUNT 8 /* the most offsets that one work-item writes */
#define RG_CPU_COMPACT_SPARSE_RATIO 20     /* under 1 selected in this many, list the positions */
#define RG_CPU_COMPACT_MIN_SEGMENT 32      /* shorter strided dimensions are moved as rows */
#define RG_COMPACT_DENSE_COPY_RATIO 4      /* from 1 selected in this many, transpose in tiles */

/* Radix sort. */
#define RG_CPU_SORT_MAX_DIGIT_BITS 11
#define RG_CPU_SORT_MIN_DIGIT_BITS 5
#define RG_GPU_SORT_ITEM_COUNT 8     /* keys for each work-item; below 16 */
#define RG_GPU_SORT_FEW_ITEM_COUNT 4 /* up to this many keys for each work-item take one launch */
#define RG_GPU_SORT_UNSCANNED_TILES                                                                \
    64 /* up to this many, each work-group sums the counts itself                                  \
        */
/* A tile should have more keys than there are digits. */
#define RG_GPU_SORT_DIGIT_BITS(group_size) ((group_size) >= 32 ? 8 : 4)

/* Threshold masks, radix select and sampling. GPU lengths are for each work-item of a group. */
#define RG_MAX_RANKED_LENGTH 64 /* up to this many keys, comparing all pairs is fastest */

#define RG_CPU_SELECT_DIGIT_BITS 11
#define RG_CPU_SELECT_MIN_WINDOW 1024 /* elements that amortise a histogram */
#define RG_CPU_SELECT_SAMPLE_COUNT 16 /* keys that supply the first pivots */

#define RG_GPU_SCORE_VECTOR_COUNT 4                          /* 16-byte loads in flight */
#define RG_GPU_MARK_ITEM_COUNT(size) ((size) == 2 ? 8U : 4U) /* a vector, or a Philox counter */
#define RG_GPU_BINS_PER_ITEM 8      /* 2,048 bins for a work-group of 256 */
#define RG_GPU_SELECT_ITEM_COUNT 4  /* loads in flight where one work-group takes a row */
#define RG_GPU_SELECT_ROW_LENGTH 64 /* up to this, one launch is faster than five */
#define RG_GPU_SELECT_CHUNK_LENGTH 32
#define RG_GPU_SELECT_CHECKED_OFFSETS 1024 /* up to this many, every work-group checks them all */
#define RG_GPU_TOPK_RUN_LENGTH 256         /* results that are sorted by comparing all pairs */
#define RG_GPU_TOPK_MERGE_WAYS 4

#define RG_CPU_SAMPLING_SPAN_COUNT 1024 /* spans of a row whose maxima are kept */
#define RG_CPU_SAMPLING_TOKEN_BYTES 16  /* the work for one token */
#define RG_GPU_SAMPLING_CHUNK_LENGTH 16
#define RG_GPU_SAMPLING_MAX_CHUNKS 32     /* every work-item reads the results of all of a row's */
#define RG_GPU_SAMPLING_TOP_K_RANGE 64.0F /* below the maximum logit, which the histogram spans */

/* Gather and scatter. */
#define RG_GATHER_CACHED_TASKS 8           /* a table larger than this many tasks is prefetched */
#define RG_GATHER_PREFETCH_ELEMENTS 64     /* prefetch distance, in indices, for single elements */
#define RG_GATHER_PREFETCH_ROWS 4          /* the same for long rows */
#define RG_GATHER_NARROW_TILE 16           /* with fewer indices in a row, rows share one loop */
#define RG_GPU_INDEX_ITEM_COUNT 4          /* words or updates for each work-item */
#define RG_GPU_INDEX_MAX_COUNT (1U << 31)  /* elements in one launch, so that indices are 32-bit */
#define RG_GPU_SCATTER_DIRECT_SLOTS 8      /* keys for each update, above which keys are hashed */
#define RG_GPU_SCATTER_SHORT_LIST 8        /* updates of one row that are ordered in registers */
#define RG_GPU_SCATTER_MATCH_WORDS 8       /* 32-bit words of the match bitmap for each work-item */
#define RG_GPU_SCATTER_MIN_LINKED_WORDS 32 /* rows of fewer words are sorted instead of linked */
#define RG_GPU_SCATTER_SORTED_COLUMNS 16   /* words of a row that a work-group stages */
/* Words that a work-item stages: 16 KB of local memory for 256 work-items. */
#define RG_GPU_SCATTER_STAGED_WORDS(is_vector) ((is_vector) ? 4 : 8)

/* Segmented copy, ids, masks and reduction. */
#define RG_GPU_OUTPUT_VECTOR_COUNT 4   /* 16-byte output vectors for each work-item */
#define RG_GPU_CONVERT_ELEMENT_COUNT 8 /* elements for each work-item of a converting copy */
#define RG_MIN_STRIDED_ROW_BYTES 32    /* shorter strided rows are copied element by element */
#define RG_MAX_DENSE_COPY_RATIO 2 /* a strided source this many times the output is made dense */
#define RG_CPU_RAMP_STEP 16       /* ids that a CPU kernel writes without a branch */
#define RG_CPU_REDUCE_TILE_COLUMNS 512  /* columns that a CPU kernel accumulates side by side */
#define RG_GPU_REDUCE_LOAD_COUNT 4      /* loads that a work-item issues before it adds */
#define RG_BLOCK_MASK_CHUNK_COLUMNS 256 /* list entries for each work-item of a block mask */

/* Locating positions. */
#define RG_CPU_LOCATE_SEARCH_COUNT 64 /* searches in step, so that their cache misses overlap */
/* Up to this many sequences for each position, checking all offsets costs less than the searches.
 * It decides which invalid offsets are reported, so it is the same on every device. */
#define RG_LOCATE_FULL_CHECK_RATIO 16

/* Strided copies, elementwise kernels and coordinates. */
#define RG_GPU_COPY_ITEM_COUNT 4 /* vectors for each work-item */
#define RG_GPU_ELEMENTWISE_ITEM_COUNT                                                              \
    2                               /* the same, for kernels with more operands or arithmetic      \
                                     */
#define RG_GPU_UNRAVEL_ITEM_COUNT 8 /* coordinates for each work-item */
#define RG_GPU_RAVEL_ITEM_COUNT 2   /* rows of coordinates for each work-item */
/* The side of a GPU transpose tile in elements: rows of at least 128 bytes, in 16 KB or less. */
#define RG_GPU_TRANSPOSE_SIDE(element_size)                                                        \
    ((element_size) == 1 ? 128 : (element_size) == 8 ? 32 : 64)
#define RG_GPU_MIN_TRANSPOSE_SIDE 16      /* a narrower plane would leave tiles mostly empty */
#define RG_CPU_MIN_TRANSPOSE_AREA 256     /* elements in a plane */
#define RG_CPU_TRANSPOSE_TILE_BYTES 32768 /* fits the L1 cache */

/* Cosines and moving averages. */
#define RG_GPU_COSINE_ROW_GROUP_SIZE 16 /* work-items that share one pair of vectors */
#define RG_GPU_EMA_ITEM_COUNT 8         /* rows that a work-item loads before it uses them */
#define RG_GPU_EMA_MAX_ZEROS 256        /* elements outside the offsets, for each work-item */
#define RG_CPU_EMA_COLUMNS_PER_TASK 256

/* Matrix products on the host. The costs are estimates, in instructions. */
#define RG_GEMM_PACKING_COST 1500     /* the launches that pack the weights */
#define RG_GEMM_REDUCTION_COST 10     /* adding the lanes of one dot product */
#define RG_GEMM_DOT_DEPTH_PER_COST 64 /* elements of a dot product for each additional load */
#define RG_GEMM_DOT_TASK_ROWS 24      /* so that a task's rows of x stay in the cache */

/* Grouping keys. Beyond the GPU limits on counting by tiles, the keys are sorted. */
#define RG_GPU_GROUP_ITEM_COUNT                                                                    \
    4 /* times the work-group size: a tile's keys, and the most groups */
#define RG_GPU_GROUP_MAX_TILES 128
#define RG_GPU_GROUP_MAX_COUNTS 32768  /* tiles times groups, which every work-group sums */
#define RG_GPU_GROUP_SLOT_ITEM_COUNT 8 /* the most slots that one work-item checks for padding */

#endif
