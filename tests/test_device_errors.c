/* Errors that a device finds after their call has returned follow the data. */
#include "support/harness.h"

#include <pthread.h>

enum { ROW_LENGTH = 8, BAD_INDEX = 99, ROW_COUNT = 5, THREAD_COUNT = 3, STEP_COUNT = 400 };

static void free_tensor(void *tensor)
{
    rg_tensor_free(tensor);
}

static rg_tensor *upload(rg_context *context, const int64_t *values, int64_t count)
{
    rg_tensor *tensor = allocate_scratch(sizeof *tensor);
    const rg_tensor host = rg_vector(values, RG_INT64, count);
    expect_ok(rg_to_device(context, tensor, &host, &last_error), "rg_to_device");
    defer_release(free_tensor, tensor);
    return tensor;
}

#define VALUES(...) (const int64_t[]){__VA_ARGS__}, sizeof((const int64_t[]){__VA_ARGS__}) / 8
#define UPLOAD(...) upload(ctx, VALUES(__VA_ARGS__))

static rg_status download(const rg_tensor *tensor, int64_t *values)
{
    const rg_tensor host = rg_vector(values, RG_INT64, tensor->shape[0]);
    return rg_copy(ctx, &host, tensor, &last_error);
}

static void expect_values(const rg_tensor *tensor, const int64_t *expected, size_t count)
{
    int64_t actual[ROW_LENGTH];
    expect_ok(download(tensor, actual), "rg_copy");
    assert_memory_equal(actual, expected, 8 * count);
}

static void expect_invalid(const rg_tensor *tensor, const char *words)
{
    int64_t actual[ROW_LENGTH] = {-1};
    FAILS(RG_ERROR_INDEX, words, download(tensor, actual));
    assert_int_equal(actual[0], -1);
}

static void a_call_fails_alone(void)
{
    const rg_tensor *table = UPLOAD(10, 11, 12), *bad = UPLOAD(BAD_INDEX), *good = UPLOAD(2);
    const rg_tensor *failed = UPLOAD(0), *taken = UPLOAD(0), *cache = UPLOAD(0, 0, 0);
    RUN(rg_take, failed, table, bad, 0);
    RUN(rg_take, taken, table, good, 0);
    RUN(rg_put_along_axis, cache, good, taken, 0);
    RUN(rg_put_along_axis, table, bad, taken, 0);
    FAILS(RG_ERROR_INDEX, "rg_take rg_put_along_axis 99", rg_finish(ctx, &last_error));
    expect_ok(rg_finish(ctx, &last_error), "the second wait");
    expect_values(cache, VALUES(0, 0, 12));
    expect_values(table, VALUES(10, 11, 12));
}

static void outputs_stay_invalid_until_overwritten(void)
{
    const rg_tensor *table = UPLOAD(1, 2), *cache = UPLOAD(5, 6, 7), *out = UPLOAD(0, 0, 0, 0);
    const rg_tensor slots = rg_tensor_slice(out, 0, 0, 3), last = rg_tensor_slice(out, 0, 3, 4);
    const rg_tensor first = rg_tensor_slice(out, 0, 0, 1), middle = rg_tensor_slice(out, 0, 1, 2);
    RUN(rg_take, &slots, table, UPLOAD(0, BAD_INDEX, 1), 0);
    for (int pass = 0; pass < 2; pass++) {
        RUN(rg_put_along_axis, cache, &slots, UPLOAD(0), 0);
        expect_invalid(cache, "rg_take"); /* the wait reports that the update was lost */
        expect_values(cache, VALUES(5, 6, 7));
        expect_invalid(out, "rg_take 99");
        expect_values(&last, VALUES(0));
    }
    RUN(rg_fill, &middle, rg_int(4));
    expect_values(&middle, VALUES(4));
    expect_invalid(&first, "rg_take");
    RUN(rg_fill, &slots, rg_int(3));
    expect_values(out, VALUES(3, 3, 3, 0));
}

static void a_call_that_returns_an_earlier_error_changes_nothing(void)
{
    const rg_tensor *table = UPLOAD(1, 2), *selected = UPLOAD(8, 8);
    const rg_tensor mask = rg_vector((bool[]){true, true}, RG_BOOL, 2);
    int64_t count = -1;
    const rg_tensor host_count = rg_count(&count);
    RUN(rg_take, UPLOAD(0), table, UPLOAD(BAD_INDEX), 0);
    FAILS(RG_ERROR_INDEX, "rg_take",
          rg_masked_select(ctx, selected, &host_count, table, &mask, &last_error));
    assert_int_equal(count, -1);
    expect_values(selected, VALUES(8, 8));
}

static void a_product_inherits_the_state_of_its_inputs(void)
{
    const rg_tensor *table = make_input(FLOATS(1, 2)),
                    *weight = make_input(zeros(RG_FLOAT32, SHAPE(1, 2)));
    rg_tensor x = *UPLOAD(0), out = *UPLOAD(0);
    x.dtype = out.dtype = RG_FLOAT32;
    x.shape[0] = 2;
    RUN(rg_take, &x, table, UPLOAD(0, BAD_INDEX), 0);
    RUN(rg_linear, &out, &x, weight, NULL);
    FAILS(RG_ERROR_INDEX, "rg_take", rg_finish(ctx, &last_error));
    out.dtype = RG_INT64;
    expect_invalid(&out, "rg_take");
    verify_tensors();
}

/* The ring of unchecked calls fills several times, and those waits are internal. */
static void a_long_chain_keeps_its_first_error(void)
{
    const rg_tensor *table = UPLOAD(1, 0), *pair[] = {UPLOAD(0, BAD_INDEX), UPLOAD(0, 1)};
    const rg_stats before = rg_context_stats(ctx);
    for (int i = 0; i < 1200; i++)
        RUN(rg_take, pair[~i & 1], table, pair[i & 1], 0);
    assert_in_range(rg_context_stats(ctx).waits - before.waits, 1, 3);
    FAILS(RG_ERROR_INDEX, "rg_take 99", rg_finish(ctx, &last_error));
    expect_invalid(pair[0], "rg_take 99");
}

static void *finish_on_thread(void *status)
{
    *(rg_status *)status = rg_finish(ctx, NULL);
    return NULL;
}

static rg_status finish_on_another_thread(void)
{
    rg_status status;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, finish_on_thread, &status), 0);
    pthread_join(thread, NULL);
    return status;
}

static void finish_on_another_thread_reports_it_once(void)
{
    RUN(rg_take, UPLOAD(0), UPLOAD(1, 2), UPLOAD(BAD_INDEX), 0);
    assert_int_equal(finish_on_another_thread(), RG_ERROR_INDEX);
    assert_int_equal(finish_on_another_thread(), RG_OK);
    FAILS(RG_ERROR_INDEX, "rg_take", rg_finish(ctx, &last_error));
    expect_ok(rg_finish(ctx, &last_error), "the second wait");
}

static void record_log(void *user, const char *message)
{
    rg_error *logged = user;
    snprintf(logged->message, sizeof logged->message, "%s", message);
}

static void an_unreported_error_is_logged(void)
{
    rg_error logged = {0};
    rg_context_options options = current->options;
    options.log = record_log;
    options.user = &logged;
    rg_context *context;
    expect_ok(rg_context_create(&context, &options, &last_error), "rg_context_create");
    expect_ok(rg_take(context, upload(context, VALUES(0)), upload(context, VALUES(1, 2)),
                      upload(context, VALUES(BAD_INDEX)), 0, &last_error),
              "rg_take");
    rg_context_destroy(context);
    assert_non_null(strstr(logged.message, RG_UNREPORTED_ERROR_PREFIX ": rg_take"));
}

/* The rows of one device tensor, and what the rules say that they hold. */
typedef struct row_model {
    pthread_mutex_t lock;
    rg_tensor rows[ROW_COUNT];
    int64_t values[ROW_COUNT][ROW_LENGTH];
    bool is_invalid[ROW_COUNT];
} row_model;

typedef struct thread_model {
    row_model *own, *shared;
    uint64_t random_state;
    bool has_pending_error;
    int failed_reads, successful_reads;
    char violation[1200];
} thread_model;

static int draw(thread_model *thread, int count)
{
    thread->random_state = thread->random_state * 6364136223846793005 + 1442695040888963407;
    return (int)((thread->random_state >> 33) % (uint64_t)count);
}

static bool is_bad_index_row(const row_model *model, int row)
{
    bool is_bad = model->is_invalid[row];
    for (int i = 0; i < ROW_LENGTH; i++)
        is_bad |= model->values[row][i] == BAD_INDEX;
    return is_bad;
}

/* Reads a row, or takes from one into host memory. Either is a wait. */
static bool check_read(thread_model *thread, row_model *model, int row, int index_row,
                       rg_error *err)
{
    int64_t actual[ROW_LENGTH] = {-1};
    const rg_tensor host = rg_vector(actual, RG_INT64, ROW_LENGTH);
    const bool takes = draw(thread, 2);
    const bool fails = thread->has_pending_error || model->is_invalid[row] ||
                       (takes && is_bad_index_row(model, index_row));
    const rg_status status =
        takes ? rg_take(ctx, &host, &model->rows[row], &model->rows[index_row], 0, err)
              : rg_copy(ctx, &host, &model->rows[row], err);
    thread->has_pending_error = false;
    thread->failed_reads += fails;
    thread->successful_reads += !fails;
    bool is_right = fails ? status == RG_ERROR_INDEX && actual[0] == -1 : status == RG_OK;
    for (int i = 0; !fails && i < ROW_LENGTH; i++)
        is_right &= actual[i] == model->values[row][takes ? model->values[index_row][i] : i];
    return is_right;
}

/* Makes one random call on three distinct rows, and returns whether it followed the model. */
static bool check_random_call(thread_model *thread, row_model *model, rg_error *err)
{
    const int out = draw(thread, ROW_COUNT), x = (out + 1 + draw(thread, 2)) % ROW_COUNT,
              indices = (out + 3 + draw(thread, 2)) % ROW_COUNT;
    int64_t *values = model->values[out];
    const bool fails = model->is_invalid[x] || is_bad_index_row(model, indices);
    switch (draw(thread, 8)) {
    case 0:
        model->is_invalid[out] = fails;
        thread->has_pending_error |= fails;
        for (int i = 0; !fails && i < ROW_LENGTH; i++)
            values[i] = model->values[x][model->values[indices][i]];
        return rg_take(ctx, &model->rows[out], &model->rows[x], &model->rows[indices], 0, err) ==
               RG_OK;
    case 1:
        thread->has_pending_error |= fails || model->is_invalid[out];
        for (int i = 0; !fails && i < ROW_LENGTH; i++)
            values[model->values[indices][i]] = model->values[x][i];
        return rg_put_along_axis(ctx, &model->rows[out], &model->rows[indices], &model->rows[x], 0,
                                 err) == RG_OK;
    case 2:
        thread->has_pending_error |= model->is_invalid[out] = model->is_invalid[x];
        memcpy(values, model->values[x], sizeof model->values[x]);
        return rg_copy(ctx, &model->rows[out], &model->rows[x], err) == RG_OK;
    case 3:
    case 4: {
        model->is_invalid[out] = false;
        for (int i = 0; i < ROW_LENGTH; i++)
            values[i] = draw(thread, 40) == 0 ? BAD_INDEX : draw(thread, ROW_LENGTH);
        const rg_tensor host = rg_vector(values, RG_INT64, ROW_LENGTH);
        return rg_copy(ctx, &model->rows[out], &host, err) == RG_OK;
    }
    default: return check_read(thread, model, out, indices, err);
    }
}

/* Calls on a thread's own rows run concurrently. Those on the shared rows hold their lock. */
static void *run_random_calls(void *argument)
{
    thread_model *thread = argument;
    const int step_count = is_enabled("RAGGED_TEST_SMALL") ? STEP_COUNT / 4 : STEP_COUNT;
    for (int step = 0; step < step_count && !thread->violation[0]; step++) {
        row_model *model = draw(thread, 2) ? thread->own : thread->shared;
        rg_error err = {0};
        pthread_mutex_lock(&model->lock);
        if (!check_random_call(thread, model, &err))
            snprintf(thread->violation, sizeof thread->violation, "step %d gave status %d: %s",
                     step, err.status, err.message);
        pthread_mutex_unlock(&model->lock);
    }
    return NULL;
}

static row_model *create_row_model(void)
{
    row_model *model = allocate_scratch(sizeof *model);
    const rg_tensor *storage = upload(ctx, model->values[0], ROW_COUNT * ROW_LENGTH);
    pthread_mutex_init(&model->lock, NULL);
    for (int row = 0; row < ROW_COUNT; row++)
        model->rows[row] = rg_tensor_slice(storage, 0, row * ROW_LENGTH, (row + 1) * ROW_LENGTH);
    return model;
}

static void random_calls_from_threads_follow_the_model(void)
{
    thread_model *models = allocate_scratch(THREAD_COUNT * sizeof *models);
    pthread_t threads[THREAD_COUNT];
    row_model *shared = create_row_model();
    for (int i = 0; i < THREAD_COUNT; i++)
        models[i] = (thread_model){create_row_model(), shared,
                                   .random_state = (uint64_t)random_between(0, INT32_MAX)};
    for (int i = 0; i < THREAD_COUNT; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_random_calls, &models[i]), 0);
    bool has_pending_error = false;
    int failed_reads = 0, successful_reads = 0;
    for (int i = 0; i < THREAD_COUNT; i++) {
        pthread_join(threads[i], NULL);
        has_pending_error |= models[i].has_pending_error;
        failed_reads += models[i].failed_reads;
        successful_reads += models[i].successful_reads;
    }
    const rg_status final_status = rg_finish(ctx, NULL);
    for (int i = 0; i < THREAD_COUNT; i++) {
        if (models[i].violation[0])
            fail_msg("thread %d: %s", i, models[i].violation);
    }
    assert_int_equal(final_status, has_pending_error ? RG_ERROR_INDEX : RG_OK);
    assert_true(failed_reads > 0 && successful_reads > 0);
}

enum { FLAGS = DEVICE_TENSORS_ONLY | DENSE };

/* clang-format off */
TEST_MAIN(TEST(a_call_fails_alone, 1, FLAGS),
          TEST(outputs_stay_invalid_until_overwritten, 1, FLAGS),
          TEST(a_call_that_returns_an_earlier_error_changes_nothing, 1, FLAGS),
          TEST(a_product_inherits_the_state_of_its_inputs, 1, FLAGS | ONCE),
          TEST(a_long_chain_keeps_its_first_error, 1, FLAGS | LARGE),
          TEST(finish_on_another_thread_reports_it_once, 1, FLAGS),
          TEST(an_unreported_error_is_logged, 1, FLAGS | NO_KERNELS),
          TEST(random_calls_from_threads_follow_the_model, 16, FLAGS))
/* clang-format on */
