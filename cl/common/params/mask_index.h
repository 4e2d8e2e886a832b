/* Parameters and element functions of the kernels that index a mask. */
#ifndef RG_CL_PARAMS_MASK_INDEX_H
#define RG_CL_PARAMS_MASK_INDEX_H

#include "cl/common/mask_index.h"

enum rg_mask_marks {
    RG_MARK_NOTHING,
    RG_MARK_ID_BREAKS, /* the elements are integer ids; see rg_is_id_break */
    RG_MARK_SEQUENCE_STARTS,
};

typedef struct {
    i64 length;
    i64 sequence_count; /* with an `offsets` buffer, see rg_apply_sequences */
    i32 element_size;
    i32 marks; /* an rg_mask_marks */
} rg_mask_index_params;

/* For i >= 1: whether id i is not its predecessor plus 1. Element 0 is always a break. */
RG_INLINE bool rg_is_id_break(rg_integers ids, i64 i)
{
    const i64 id = rg_load_integer(ids, i), predecessor = rg_load_integer(ids, i - 1);
    return (id <= predecessor) | ((u64)id - (u64)predecessor != 1);
}

/* In the bits of elements [first, first + bit_count), clears those outside the sequences,
 * and with `marks_starts` sets each sequence's first. `*sequence` is the first sequence that starts
 * at `first` or later, and is advanced for the next word. */
RG_INLINE u64 rg_apply_sequences(u64 word, bool marks_starts, i64 first, int bit_count,
                                 rg_integers offsets, i64 sequence_count, i64 *sequence)
{
    while (marks_starts && *sequence < sequence_count &&
           rg_load_integer(offsets, *sequence) < first + bit_count) {
        const i64 start = rg_load_integer(offsets, *sequence);
        word |= (u64)1 << (start - first);
        *sequence = rg_lower_bound_near(offsets, *sequence + 1, sequence_count, start + 1);
    }
    return word & rg_low_bits(rg_max(rg_load_integer(offsets, sequence_count) - first, 0)) &
           ~rg_low_bits(rg_max(rg_load_integer(offsets, 0) - first, 0));
}

#endif
