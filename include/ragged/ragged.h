/* libragged: masks, padding, gather/scatter and index mapping on any OpenCL device or in plain C.
 *
 * Rules for every operation:
 *
 * - A call reads rg_name(ctx, outputs, inputs, options, err). `err` may be NULL. NULL options are
 *   the defaults; otherwise start from the struct's RG_..._DEFAULTS initialiser.
 * - The caller owns every tensor. Views may have any strides. An output that overlaps an input,
 *   another output or itself is rejected, and a tensor updated in place is unchanged on failure.
 * - Masks are RG_BOOL, RG_UINT8 or RG_INT8; any non-zero byte is true, and we write 0 or 1.
 * - Integer inputs may have any integer type. Integer results are RG_INT64 or RG_INT32, and a value
 *   that does not fit is an error.
 * - A result whose size depends on the data takes a `count` tensor of one integer, which may be
 *   NULL. The result's first dimension is then a capacity: too small a capacity is an error, spare
 * rows are untouched, and spare offsets repeat the last. To ask for the size alone, pass NULL
 * results and a count in host memory, such as rg_count(&n).
 * - A call whose outputs are all on a device only enqueues work. If the device finds bad data, that
 *   call fails alone: its in-place targets are unchanged and its outputs are invalid, as are those
 *   of later calls that read them. Other calls run normally. The error is reported by the calling
 *   thread's next wait (rg_finish, or any call with a result in host memory), and by every read of
 *   an invalid output.
 */
#ifndef RAGGED_RAGGED_H
#define RAGGED_RAGGED_H

#include "blocks.h"
#include "boundary.h"
#include "chunking.h"
#include "collate.h"
#include "context.h"
#include "elementwise.h"
#include "grouping.h"
#include "indexing.h"
#include "layout.h"
#include "packed.h"
#include "sampling.h"
#include "select.h"
#include "selftest.h"
#include "seqlens.h"
#include "status.h"
#include "tensor.h"
#include "training.h"

#endif
