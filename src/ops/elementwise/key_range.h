/* Lowers a comparison with a number to a test of a range of keys. */
#ifndef RG_OPS_KEY_RANGE_H
#define RG_OPS_KEY_RANGE_H

#include "cl/common/params/elementwise.h"

#include <ragged/elementwise.h>

/* The elements of `dtype` for which `element op value` holds. `value` has a valid kind. */
rg_key_range rg_find_key_range(rg_dtype dtype, rg_comparison op, rg_scalar value);

#endif
