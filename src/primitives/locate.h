/* Finding the sequences that hold flat positions, for the body of a call. */
#ifndef RG_PRIMITIVES_LOCATE_H
#define RG_PRIMITIVES_LOCATE_H

#include "cl/common/params/locate.h"
#include "primitives/dense.h"

/* Writes the sequence of each position, and the offset in it. If the positions are few, only the
 * offsets that their binary searches read are checked, in place. */
void rg_locate_positions(rg_call *call, rg_address sequences, rg_address within,
                         const rg_tensor *offsets, rg_address positions, int64_t position_count);

/* Sentences of given sizes, indexed by pages. */
typedef struct rg_corpus {
    rg_corpus_params params;
    rg_address sizes;
    rg_address page_starts; /* int64, followed by the total */
} rg_corpus;

/* Checks the 1-D `sizes` and their sum. */
rg_corpus rg_index_corpus(rg_call *call, const rg_tensor *sizes);
/* Checks the [slice_count, 2] slices, and writes rg_block_to_dataset_index's result. */
void rg_locate_slices(rg_call *call, rg_address out, const rg_corpus *corpus, rg_address slices,
                      int64_t slice_count);
/* On the host only: writes the [sentence_count, 2] token ranges of the sentences. */
void rg_list_sentences(rg_call *call, rg_address out, const rg_corpus *corpus);

#endif
