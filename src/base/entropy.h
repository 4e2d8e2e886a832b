/* Seeds from the operating system. */
#ifndef RG_BASE_ENTROPY_H
#define RG_BASE_ENTROPY_H

#include "base/error.h"

rg_status rg_get_system_seed(uint64_t *seed, rg_error *err);

#endif
