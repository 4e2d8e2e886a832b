/* Matrix products through CLBlast, loaded on first use. Its C interface is declared here, so that
 * a library built without it still uses one that is installed later. */
#include "backend/opencl/queue.h"

#include "base/memory.h"
#include "base/system.h"

#include <limits.h>
#include <pthread.h>

enum { ROW_MAJOR = 101, NOT_TRANSPOSED = 111, TRANSPOSED = 112 };

#define GEMM(name, real)                                                                           \
    int (*name)(int layout, int a_form, int b_form, size_t m, size_t n, size_t k, real alpha,      \
                cl_mem a, size_t a_offset, size_t a_ld, cl_mem b, size_t b_offset, size_t b_ld,    \
                real beta, cl_mem c, size_t c_offset, size_t c_ld, cl_command_queue *queue,        \
                cl_event *event, cl_mem scratch)
static GEMM(sgemm, float);
static GEMM(dgemm, double);
static int (*scratch_size[2])(int layout, int a_form, int b_form, size_t m, size_t n, size_t k,
                              size_t a_offset, size_t a_ld, size_t b_offset, size_t b_ld,
                              size_t c_offset, size_t c_ld, cl_command_queue *queue, size_t *size);
static int (*clear_cache)(void);
static bool is_loaded;
static rg_error load_error;

/* Before 1.6.1, two first calls at once can fail. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void load_functions(void)
{
    static const char *const names[] = {
#if defined(_WIN32)
        "clblast.dll",
        "libclblast.dll",
#elif defined(__APPLE__)
        "libclblast.1.dylib",
#else
        "libclblast.so.1",
        "libclblast.so",
#endif
        NULL
    };
    void *library = rg_library_load("CLBlast", "RAGGED_CLBLAST_LIBRARY", names, &load_error);
    is_loaded = rg_library_find(library, "CLBlastSgemmWithTempBuffer", &sgemm) &&
                rg_library_find(library, "CLBlastDgemmWithTempBuffer", &dgemm) &&
                rg_library_find(library, "CLBlastSGemmTempBufferSize", &scratch_size[0]) &&
                rg_library_find(library, "CLBlastDGemmTempBufferSize", &scratch_size[1]) &&
                rg_library_find(library, "CLBlastClearCache", &clear_cache);
    if (library && !is_loaded)
        rg_error_set(&load_error, RG_ERROR_DEVICE,
                     "the library loaded as CLBlast lacks CLBlastSgemmWithTempBuffer or a related "
                     "function");
}

rg_status rg_cl_enqueue_gemm(rg_queue *queue, const rg_gemm *gemm, void *const *memory,
                             cl_event *event, rg_error *err)
{
    const size_t m = (size_t)gemm->rows, n = (size_t)gemm->columns, k = (size_t)gemm->depth;
    const size_t element_size = (size_t)rg_element_size(gemm->dtype);
#define ARGUMENTS                                                                                  \
    ROW_MAJOR, NOT_TRANSPOSED, TRANSPOSED, m, n, k, 1, memory[RG_GEMM_X],                          \
        (size_t)gemm->x.offset / element_size, k, memory[RG_GEMM_W],                               \
        (size_t)gemm->w.offset / element_size, k, gemm->accumulate, memory[RG_GEMM_OUT],           \
        (size_t)gemm->out.offset / element_size, n, &queue->queue, event, memory[RG_GEMM_SCRATCH]
    pthread_mutex_lock(&lock);
    const int code = gemm->dtype == RG_FLOAT32 ? sgemm(ARGUMENTS) : dgemm(ARGUMENTS);
    pthread_mutex_unlock(&lock);
    return rg_cl_check(code, "CLBlast's GEMM", err);
}

static rg_status query_scratch_bytes(rg_queue *queue, const rg_gemm *gemm, int64_t *bytes,
                                     rg_error *err)
{
    const size_t m = (size_t)gemm->rows, n = (size_t)gemm->columns, k = (size_t)gemm->depth;
    const size_t element_size = (size_t)rg_element_size(gemm->dtype);
    size_t size = 0;
    pthread_mutex_lock(&lock);
    const int code = scratch_size[gemm->dtype == RG_FLOAT64](
        ROW_MAJOR, NOT_TRANSPOSED, TRANSPOSED, m, n, k, (size_t)gemm->x.offset / element_size, k,
        (size_t)gemm->w.offset / element_size, k, (size_t)gemm->out.offset / element_size, n,
        &queue->queue, &size);
    pthread_mutex_unlock(&lock);
    *bytes = (int64_t)size;
    return rg_cl_check(code, "CLBlast's scratch query", err);
}

/* From a size that depends on the device, CLBlast uses another kernel: the one that is wrong on
 * some GPUs before 1.6.3. Only that kernel needs scratch for a result at an offset. */
static rg_status selects_large_kernel(rg_queue *queue, rg_gemm gemm, bool *large, rg_error *err)
{
    int64_t bytes;
    gemm.out.offset = rg_element_size(gemm.dtype);
    RG_TRY(query_scratch_bytes(queue, &gemm, &bytes, err));
    *large = bytes > 0;
    return RG_OK;
}

static rg_gemm make_square_gemm(rg_dtype dtype, int64_t side)
{
    return (rg_gemm){dtype, side, side, .depth = side};
}

/* Known answers come from small integers, which multiply exactly. Rows repeat, with another
 * period in each factor, so that the host has few sums to compute. */
enum { SMALL_SIDE = 19, X_PERIOD = 7, W_PERIOD = 9 };

static int make_known_element(int64_t row, int64_t column, int period)
{
    return (int)(((row % period + 1) * (column + period) + column / 5) % 11);
}

static bool is_known_product(const void *matrix, const rg_gemm *gemm)
{
    const int64_t side = gemm->depth;
    int sums[X_PERIOD][W_PERIOD] = {{0}};
    for (int r = 0; r < X_PERIOD; r++) {
        for (int c = 0; c < W_PERIOD; c++) {
            for (int64_t d = 0; d < side; d++)
                sums[r][c] +=
                    make_known_element(r, d, X_PERIOD) * make_known_element(c, d, W_PERIOD);
        }
    }
    for (int64_t i = 0; i < side * side; i++) {
        const double actual =
            rg_to_double(rg_load(matrix, i, rg_element_size(gemm->dtype)), gemm->dtype);
        if (actual != sums[i / side % X_PERIOD][i % side % W_PERIOD])
            return false;
    }
    return true;
}

/* The result starts as NaN, which must not survive. The caller releases `memory`. */
static rg_status multiply_known_matrices(rg_queue *queue, const rg_gemm *gemm, void *matrix,
                                         void **memory, rg_error *err)
{
    const int element_size = rg_element_size(gemm->dtype), periods[] = {0, X_PERIOD, W_PERIOD};
    const int64_t side = gemm->depth, bytes = side * side * element_size;
    for (int buffer = RG_GEMM_OUT; buffer <= RG_GEMM_W; buffer++) {
        for (int64_t i = 0; i < side * side; i++) {
            const double value =
                buffer == RG_GEMM_OUT
                    ? NAN
                    : (double)make_known_element(i / side, i % side, periods[buffer]);
            rg_store(matrix, i, element_size, rg_from_double(value, gemm->dtype));
        }
        RG_TRY(rg_cl_create_memory(queue, &memory[buffer], bytes, NULL, true, err));
        RG_TRY(rg_cl_write(queue, memory[buffer], 0, bytes, matrix, NULL, err));
    }
    /* The faulty kernel overruns a matrix up to eightfold. At an odd size all three are copied to
     * scratch, which is made large enough to contain that. */
    int64_t scratch_bytes;
    RG_TRY(query_scratch_bytes(queue, gemm, &scratch_bytes, err));
    if (scratch_bytes > 0)
        RG_TRY(rg_cl_create_memory(queue, &memory[RG_GEMM_SCRATCH], 4 * scratch_bytes, NULL, true,
                                   err));
    RG_TRY(rg_cl_enqueue_gemm(queue, gemm, memory, NULL, err));
    return rg_cl_read(queue, memory[RG_GEMM_OUT], 0, bytes, matrix, NULL, err);
}

/* Only a computed product is a verdict. A driver or allocation failure is retried by a later call.
 */
static rg_status validate_gemm(rg_queue *queue, rg_gemm_validation *validation, rg_dtype dtype,
                               bool uses_large_kernel, rg_error *err)
{
    rg_gemm gemm = make_square_gemm(dtype, SMALL_SIDE);
    for (bool is_reached = !uses_large_kernel; !is_reached;) {
        gemm = make_square_gemm(dtype, (gemm.depth * 9 / 8) | 1);
        RG_TRY(selects_large_kernel(queue, gemm, &is_reached, err));
    }
    void *matrix = rg_memory_alloc(gemm.rows * gemm.columns * rg_element_size(dtype));
    if (!matrix)
        return rg_fail(err, RG_ERROR_MEMORY, "out of memory for the validation of CLBlast");
    void *memory[RG_GEMM_BUFFER_COUNT] = {NULL};
    const rg_status status = multiply_known_matrices(queue, &gemm, matrix, memory, err);
    validation->is_done = status == RG_OK;
    if (validation->is_done && !is_known_product(matrix, &gemm))
        rg_error_set(&validation->result, RG_ERROR_DEVICE,
                     "CLBlast's GEMM failed its known-answer test at size %" PRId64
                     ", as versions before 1.6.3 do on some devices",
                     gemm.depth);
    for (int i = 0; i < RG_GEMM_BUFFER_COUNT; i++)
        rg_cl_release_memory(memory[i]);
    rg_memory_free(matrix);
    return status;
}

static rg_status check_gemm_limits(const rg_gemm *gemm, rg_build_target target, rg_error *err)
{
    enum { MAX_END = INT_MAX / 4, MAX_LIMITED_DEPTH = 2048 };
    const int64_t element_size = rg_element_size(gemm->dtype);
    const int64_t end = rg_max(gemm->out.offset / element_size + gemm->rows * gemm->columns,
                               rg_max(gemm->x.offset / element_size + gemm->rows * gemm->depth,
                                      gemm->w.offset / element_size + gemm->columns * gemm->depth));
    if (!is_loaded)
        return rg_fail(err, RG_ERROR_UNSUPPORTED, "%s", load_error.message);
    if (gemm->dtype == RG_FLOAT64 && !target.has_fp64)
        return rg_fail(err, RG_ERROR_UNSUPPORTED, "the device has no fp64");
    if (target.limits_loops && gemm->depth > MAX_LIMITED_DEPTH)
        return rg_fail(err, RG_ERROR_UNSUPPORTED,
                       "the device ends long loops early, and the inner dimension %" PRId64
                       " is over %d",
                       gemm->depth, MAX_LIMITED_DEPTH);
    if (end > MAX_END)
        return rg_fail(err, RG_ERROR_UNSUPPORTED,
                       "a matrix ends at element %" PRId64 " of its buffer; CLBlast's limit is %d",
                       end, MAX_END);
    return RG_OK;
}

rg_status rg_cl_prepare_gemm(rg_queue *queue, rg_queue *test_queue, const rg_gemm *gemm,
                             rg_build_target target, int64_t *scratch_bytes, double *build_seconds,
                             rg_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_functions);
    RG_TRY(check_gemm_limits(gemm, target, err));
    bool uses_large_kernel;
    queue->has_used_clblast = true;
    RG_TRY(selects_large_kernel(queue, *gemm, &uses_large_kernel, err));
    rg_gemm_validation *validation =
        &queue->gemm_validations[gemm->dtype == RG_FLOAT64][uses_large_kernel];
    if (!validation->is_done) {
        const double start = rg_get_seconds();
        const rg_status status =
            validate_gemm(test_queue, validation, gemm->dtype, uses_large_kernel, err);
        *build_seconds = rg_get_seconds() - start;
        RG_TRY(status);
    }
    if (validation->result.status != RG_OK)
        return rg_fail(err, validation->result.status, "%s", validation->result.message);
    return uses_large_kernel ? query_scratch_bytes(queue, gemm, scratch_bytes, err) : RG_OK;
}

void rg_cl_clear_clblast_cache(void)
{
    pthread_mutex_lock(&lock);
    clear_cache();
    pthread_mutex_unlock(&lock);
}
