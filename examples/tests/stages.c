/* The stages' tiles against plain loops over the text, given the boundaries that they picked.
 * Agreement between devices cannot show this, since all run the same stages. */
#include <math.h>

#include "../pipeline/pipeline.h"

/* Counts the wrong values of bytes [start, end) of a block whose first byte is packed row `base`.
 */
static int64_t check_chunk(const pipeline *p, const unsigned char *block, int64_t base,
                           int64_t start, int64_t end)
{
    const float *embeddings = p->embeddings.data, *tiles = p->tiles.data;
    const bool *boundaries = p->boundaries.data;
    const int64_t dim = p->settings->dim;
    int64_t mismatch_count = 0;
    for (int64_t d = 0; d < dim; d++) {
        double mean = 0;
        for (int64_t i = start; i < end; i++)
            mean += embeddings[block[i] * dim + d] / (double)(end - start);
        for (int64_t i = start, row = base + start; i < end; i++, row++) {
            const double expected = mean + (boundaries[row] ? embeddings[block[i] * dim + d] : 0);
            const float actual = tiles[(row / TILE_ROWS * dim + d) * TILE_ROWS + row % TILE_ROWS];
            mismatch_count += !(fabs(actual - expected) < 1e-6);
        }
    }
    return mismatch_count;
}

static int64_t check_batch(const pipeline *p)
{
    const bool *boundaries = p->boundaries.data;
    int64_t mismatch_count = 0, base = 0;
    for (int64_t row = 0; row < p->rows; row++) {
        const int64_t *slice = p->host_slices[p->host_order[p->first + row]];
        const int64_t length = slice[1] - slice[0];
        for (int64_t start = 0, end = 1; start < length; end++) {
            if (end == length || boundaries[base + end]) {
                mismatch_count += check_chunk(p, p->shard->bytes + slice[0], base, start, end);
                start = end;
            }
        }
        base += length;
    }
    return mismatch_count;
}

static rg_status run_and_check(pipeline *p, int64_t *bytes, int64_t *mismatch_count, rg_error *err)
{
    RG_TRY(prepare_shard(p, err));
    for (p->first = 0; p->first < p->blocks; p->first += p->settings->batch) {
        RG_TRY(run_batch(p, err));
        *bytes += p->total;
        *mismatch_count += check_batch(p);
    }
    return RG_OK;
}

int main(int argc, char **argv)
{
    settings s;
    if (settings_parse(&s, argc, argv, "") >= 0)
        return 2;
    text *t = text_open(s.path, s.block);
    pipeline p;
    rg_error err = {RG_OK, "no text"};
    int64_t bytes = 0, mismatch_count = 0;
    bool ok = pipeline_create(&p, "host", &s, &err) == RG_OK && t && text_read_shard(t);
    if (ok) {
        p.shard = &t->shard;
        ok = run_and_check(&p, &bytes, &mismatch_count, &err) == RG_OK;
    }
    printf("%d bytes, %d wrong values. %s\n", (int)bytes, (int)mismatch_count,
           ok ? "" : err.message);
    pipeline_destroy(&p);
    text_close(t);
    return !ok || bytes == 0 || mismatch_count > 0;
}
