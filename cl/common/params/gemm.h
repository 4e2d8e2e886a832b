/* Parameters of the host's matrix products. Devices use CLBlast. */
#ifndef RG_CL_PARAMS_GEMM_H
#define RG_CL_PARAMS_GEMM_H

#include "cl/common/base.h"

/* Packed weights are [panel][depth][RG_GEMM_PANEL_BYTES], the last panel padded with zeros. */
#define RG_GEMM_PANEL_BYTES 256
#define RG_GEMM_PANEL_TILE_ROWS 6 /* rows of the result that multiply_panels holds in registers */
#define RG_GEMM_DOT_TILE_COLUMNS                                                                   \
    4 /* columns of the result that multiply_rows holds in registers                               \
       */

typedef struct {
    i64 depth;
} rg_gemm_params;

#endif
