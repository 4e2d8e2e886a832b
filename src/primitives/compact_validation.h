/* The first-use validators of the compaction kernels. */
#ifndef RG_PRIMITIVES_COMPACT_VALIDATION_H
#define RG_PRIMITIVES_COMPACT_VALIDATION_H

#include "runtime/validation.h"

/* For kernels whose option is an element size, or 0 for rows. */
rg_validator rg_validate_get_selected, rg_validate_put_selected, rg_validate_list_selected,
    rg_validate_add_of_size;
/* For CPU kernels. */
rg_validator rg_validate_strided_get, rg_validate_strided_put, rg_validate_add_in_dtype,
    rg_validate_selection_offsets;
/* For the GPU row kernels. */
rg_validator rg_validate_copy_rows, rg_validate_short_mask, rg_validate_add_rows,
    rg_validate_strided_rows;

#endif
