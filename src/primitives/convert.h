/* Conversion between element types, for the body of a call. */
#ifndef RG_PRIMITIVES_CONVERT_H
#define RG_PRIMITIVES_CONVERT_H

#include "runtime/call.h"

/* Converts `count` contiguous elements. One that does not fit is a device error of `error_kind` in
 * the argument `name`. */
void rg_convert_dense(rg_call *call, rg_address destination, rg_dtype target_type,
                      rg_address source, rg_dtype source_type, int64_t count, int error_kind,
                      const char *name);

#endif
