/* What every GPU kernel includes. A .cl file in cl/gpu is one program, and all its kernels take the
 * same build options. GROUP_SIZE is the work-group size: a power of two from 1 to 256.
 *
 * A kernel starts with rg_begin_kernel. If the status is skipped, one with no barrier returns. One
 * with barriers takes its element count as 0 instead, since PoCL miscompiles barriers after a
 * return. It must then write nothing, and must not trust what earlier launches produced. */
#ifndef RG_CL_GPU_KERNEL_H
#define RG_CL_GPU_KERNEL_H

#include "cl/common/entry.h"

#define RG_GPU_KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void

#define LOCAL_ID ((uint)get_local_id(0))
#define GROUP_ID ((uint)get_group_id(0))

/* An unrolled loop over the `item_count` items of a work-item. */
#define RG_EACH_ITEM(k, item_count) _Pragma("unroll") for (uint k = 0; k < (item_count); k++)

/* The unsigned type of 1, 2, 4, 8 or 16 bytes, for a size that is a literal or a build option. */
#define RG_WORD_TYPE(size) RG_WORD_TYPE_EXPANDED(size)
#define RG_WORD_TYPE_EXPANDED(size) rg_word_##size
typedef uchar rg_word_1;
typedef ushort rg_word_2;
typedef uint rg_word_4;
typedef ulong rg_word_8;
typedef uint4 rg_word_16;

#endif
