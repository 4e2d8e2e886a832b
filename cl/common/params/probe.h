#ifndef RG_CL_PARAMS_PROBE_H
#define RG_CL_PARAMS_PROBE_H

#include "cl/common/base.h"

typedef struct {
    i64 iteration_count;
} probe_params;

#endif
