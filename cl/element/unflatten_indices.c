/* Checks flat indices over several strided dimensions, and turns them into keys. */
#include "cl/common/params/index_space.h"
#include "cl/element/kernel.h"

/* Padding gets the key -1. `dimensions` are fastest first, with their strides in view a. Without
 * `keys`, the indices are only checked. */
typedef rg_unflatten_params unflatten_indices_params;
#define unflatten_indices_buffers(ARRAY, INTEGERS)                                                 \
    INTEGERS(keys) INTEGERS(indices) ARRAY(const rg_iterator_dimension, dimensions)
RG_PLAIN_ELEMENT_KERNEL(unflatten_indices)
{
    i64 position;
    const bool is_selected = rg_load_position(status, params->axis, indices, index, &position);
    i64 key = is_selected ? params->base : -1;
    for (i64 d = 0; is_selected && d < params->rank; d++) {
        const i64 quotient = d + 1 < params->rank ? position / dimensions[d].size : 0;
        key += (position - quotient * dimensions[d].size) * dimensions[d].a;
        position = quotient;
    }
    if (keys.data)
        rg_store_integer(keys, index, key);
}
