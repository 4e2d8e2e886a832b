/* Matrix products, for the body of a call: CLBlast on a device, and our own kernels on the host. */
#ifndef RG_PRIMITIVES_GEMM_H
#define RG_PRIMITIVES_GEMM_H

#include "runtime/call.h"

/* output (row_count, n) = x (row_count, k) times the transpose of weight (n, k), plus bias (n)
 * unless it is NULL. `output` and `x` are row-major, and all have the weight's type. */
void rg_multiply_matrices(rg_call *call, rg_address output, rg_address x, int64_t row_count,
                          const rg_tensor *weight, const rg_tensor *bias);

#endif
