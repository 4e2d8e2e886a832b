/* Token sampling. Items are rows. The first pass records the maximum of each span of the row, so
 * that later passes skip the spans that cannot matter. top_k and top_p are radix selects on the
 * keys, of counts and of weights. */
#include "cl/common/tuning.h"
#include "cl/cpu/token_blocks.h"

#define MAX_SPAN_COUNT RG_CPU_SAMPLING_SPAN_COUNT
#define BIN_COUNT (1 << RG_CPU_SELECT_DIGIT_BITS)

typedef struct row_spans {
    i64 length, count;
    i64 max_key; /* of the row */
    i64 max_keys[MAX_SPAN_COUNT];
} row_spans;

RG_INLINE i64 get_span_end(const token_row *row, const row_spans *spans, i64 span)
{
    return rg_min((span + 1) * spans->length, row->length);
}

RG_INLINE void find_maxima(row_spans *spans, const token_row *row, int dtype)
{
    spans->length = (row->length / MAX_SPAN_COUNT / BLOCK_LENGTH + 1) * BLOCK_LENGTH;
    spans->count = rg_ceil_div(row->length, spans->length);
    spans->max_key = rg_get_nan_key(dtype);
    for (i64 span = 0; span < spans->count; span++) {
        i64 max_key = rg_get_nan_key(dtype);
        for (i64 i = span * spans->length; i < get_span_end(row, spans, span); i += BLOCK_LENGTH) {
            key_block block;
            rg_prefetch_bytes(row->logits + i * rg_element_size(dtype) + RG_PREFETCH_DISTANCE,
                              BLOCK_LENGTH * (i64)rg_element_size(dtype));
            load_keys(&block, row, i, dtype);
            max_key = find_max_key(&block, max_key, dtype);
        }
        spans->max_keys[span] = max_key;
        spans->max_key = rg_max(spans->max_key, max_key);
    }
}

/* For a row with a token to keep. */
RG_INLINE i64 find_first_maximum(const token_row *row, const row_spans *spans, int dtype)
{
    i64 span = 0;
    while (span + 1 < spans->count && spans->max_keys[span] != spans->max_key)
        span++;
    for (i64 i = span * spans->length; i < row->length; i += BLOCK_LENGTH) {
        key_block block;
        load_keys(&block, row, i, dtype);
        const u64 word = find_keys(&block, spans->max_key, spans->max_key, dtype);
        if (word)
            return i + rg_trailing_zeros(word);
    }
    return -1;
}

/* A lower bound of the k-th largest key: k spans have a maximum of at least this. */
RG_INLINE i64 bound_kth_key(const row_spans *spans, i64 k, i64 low)
{
    i64 high = spans->max_key;
    for (int step = 0; step < 20 && k <= spans->count && low < high; step++) {
        const i64 pivot = high - (i64)(((u64)high - (u64)low) / 2);
        i64 count = 0;
        for (i64 span = 0; span < spans->count; span++)
            count += spans->max_keys[span] >= pivot;
        low = count >= k ? pivot : low;
        high = count >= k ? high : pivot - 1;
    }
    return low;
}

/* The keys in [low, high], of which bin 0 has the largest. */
typedef struct key_histogram {
    i64 low, high;
    int shift;
    u64 *bins;
} key_histogram;

/* Adds a count of 1, or the weight, for each key in the histogram's range. With sums_weights it
 * returns the total weight, and omits tokens too light to reach into top_p of that total: all
 * tokens of less than (1 - top_p) total / length. It halves that limit, as exp is not exactly
 * monotonic. */
RG_INLINE u64 fill_histogram(const key_histogram *histogram, const token_row *row,
                             const row_spans *spans, const rg_sampler *sampler, bool is_counting,
                             bool sums_weights, int dtype)
{
    const i64 low = histogram->low, high = histogram->high;
    const int shift = histogram->shift;
    const float light_fraction =
        (float)(i64)(~sampler->top_p_fraction >> 2) * 0x1p-63F / (float)row->length;
    u64 total = 0;
    for (i64 span = 0; span < spans->count; span++) {
        const i64 end = spans->max_keys[span] < low ? 0 : get_span_end(row, spans, span);
        for (i64 first = span * spans->length; first < end; first += BLOCK_LENGTH) {
            key_block block;
            float weights[BLOCK_LENGTH];
            load_keys(&block, row, first, dtype);
            u64 word = find_keys(&block, low, high, dtype);
            if (word && !is_counting)
                total += compute_weights(weights, &block, sampler, spans->max_key, dtype);
            if (word && sums_weights)
                word &=
                    find_weights(weights, (float)rg_max((i64)total, (i64)1 << 32) * light_fraction);
            for (; word; word &= word - 1) {
                const int i = rg_trailing_zeros(word);
                histogram->bins[((u64)high - (u64)get_key(&block, i, dtype)) >> shift] +=
                    is_counting ? 1 : (u64)(i64)weights[i];
            }
        }
    }
    return total;
}

/* Raises sampler->min_key to that of the last token that top_k, or else top_p, keeps. */
RG_INLINE void raise_min_key(rg_sampler *sampler, u64 *bins, const token_row *row,
                             const row_spans *spans, bool is_counting, int dtype)
{
    /* min_p applies afterwards, and so does not reduce the mass. */
    rg_sampler unfiltered = *sampler;
    unfiltered.min_weight = 0;
    const int digit_bits =
        (int)rg_clamp(62 - rg_leading_zeros((u64)row->length), 4, RG_CPU_SELECT_DIGIT_BITS);
    key_histogram histogram = {sampler->min_key, spans->max_key, 0, bins};
    if (is_counting)
        histogram.low = bound_kth_key(spans, sampler->top_k, histogram.low);
    u64 remaining = (u64)sampler->top_k;
    for (bool sums_weights = !is_counting; histogram.low < histogram.high; sums_weights = false) {
        const u64 max_offset = (u64)histogram.high - (u64)histogram.low;
        histogram.shift = (int)rg_max(64 - rg_leading_zeros(max_offset) - digit_bits, 0);
        const u64 last_bin = max_offset >> histogram.shift;
        for (u64 bin = 0; bin <= last_bin; bin++)
            bins[bin] = 0;
        const u64 total =
            fill_histogram(&histogram, row, spans, &unfiltered, is_counting, sums_weights, dtype);
        remaining = sums_weights ? rg_get_top_p_weight(sampler, total) : remaining;
        u64 bin = 0;
        for (; bin <= last_bin && remaining > bins[bin]; bin++)
            remaining -= bins[bin];
        if (bin > last_bin) /* the row has fewer than top_k tokens */
            return;
        histogram.high = (i64)((u64)histogram.high - (bin << histogram.shift));
        if (bin < last_bin)
            histogram.low = (i64)((u64)histogram.high - rg_low_bits(histogram.shift));
    }
    sampler->min_key = histogram.low;
}

/* Returns the weight that a span keeps. It writes the span's part of `mask` unless that is null,
 * and stops at the first token whose running weight exceeds `limit`, to which it sets *token. */
RG_INLINE u64 scan_span(GLOBAL u8 *mask, i64 *token, const token_row *row, const row_spans *spans,
                        const rg_sampler *sampler, i64 span, u64 limit, int dtype)
{
    const i64 end = get_span_end(row, spans, span);
    u64 sum = 0;
    for (i64 first = span * spans->length; first < end; first += BLOCK_LENGTH) {
        key_block block;
        float weights[BLOCK_LENGTH];
        load_keys(&block, row, first, dtype);
        const u64 block_sum = compute_weights(weights, &block, sampler, spans->max_key, dtype);
        for (i64 i = 0; mask && i < rg_min(end - first, BLOCK_LENGTH); i++)
            mask[first + i] = weights[i] >= 0;
        for (int i = 0; block_sum > limit - sum && i < BLOCK_LENGTH; i++) {
            sum += weights[i] < 0 ? 0 : (u64)(i64)weights[i];
            if (sum > limit) {
                *token = first + i;
                return sum;
            }
        }
        sum += block_sum;
    }
    return sum;
}

/* Writes `mask`, which is cleared, or else returns the drawn token. */
RG_INLINE i64 sample_row(GLOBAL u8 *mask, const token_row *row, rg_sampler *sampler, int dtype)
{
    row_spans spans;
    u64 sums[BIN_COUNT > MAX_SPAN_COUNT ? BIN_COUNT : MAX_SPAN_COUNT]; /* of bins, then of spans */
    find_maxima(&spans, row, dtype);
    if (spans.max_key < sampler->min_key)
        return -1;
    if (sampler->is_greedy)
        return find_first_maximum(row, &spans, dtype);
    for (int is_counting = 1; is_counting >= 0; is_counting--) {
        if (is_counting ? sampler->top_k > 0 : sampler->uses_top_p)
            raise_min_key(sampler, sums, row, &spans, is_counting, dtype);
    }
    i64 token = -1;
    u64 total = 0;
    for (i64 span = 0; span < spans.count; span++) {
        sums[span] = spans.max_keys[span] < sampler->min_key
                         ? 0
                         : scan_span(mask, &token, row, &spans, sampler, span, ~(u64)0, dtype);
        total += sums[span];
    }
    u64 limit = rg_get_drawn_weight(sampler, total);
    for (i64 span = 0; !mask && token < 0 && span < spans.count; limit -= sums[span++]) {
        if (sums[span] > limit)
            scan_span(mask, &token, row, &spans, sampler, span, limit, dtype);
    }
    return token;
}

/* Writes either `mask` or `tokens`. */
typedef rg_sampling_params sample_rows_params;
#define sample_rows_buffers(ARRAY, INTEGERS)                                                       \
    ARRAY(u8, mask)                                                                                \
    INTEGERS(tokens)                                                                               \
    ARRAY(const u8, logits)                                                                        \
    ARRAY(const u8, allowed)                                                                       \
    ARRAY(const u8, top_ps)                                                                        \
    ARRAY(const u8, top_ks)                                                                        \
    ARRAY(const u8, min_ps)                                                                        \
    ARRAY(const u8, temperatures) ARRAY(const u8, seeds) ARRAY(const u8, steps)
RG_CPU_KERNEL(sample_rows, DTYPE, RG_FLOAT_TYPES)
{
    const i64 length = params->length;
    for (i64 index = task->begin; index < task->end; index++) {
        rg_sampler sampler = rg_make_sampler(&task->status, params, index, top_ps, top_ks, min_ps,
                                             temperatures, seeds, steps, DTYPE);
        const token_row row = {logits + index * params->row_stride * rg_element_size(DTYPE),
                               allowed ? allowed + index * params->allowed_stride : allowed, length,
                               params->allowed_is_packed != 0};
        GLOBAL u8 *row_mask = mask ? mask + index * length : mask;
        for (i64 i = 0; row_mask && i < length; i++)
            row_mask[i] = 0;
        const i64 token = sample_row(row_mask, &row, &sampler, DTYPE);
        if (tokens.data)
            rg_store_integer(tokens, index, token);
        else if (row_mask && token >= 0)
            row_mask[token] = 1;
    }
}
