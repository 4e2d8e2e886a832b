/* Tensors that hold an array under a random layout, and their comparison with it. */
#include "harness.h"

enum { GUARD_BYTES = 192, ALIGNMENT = 64, STRIDED_LIMIT = 1 << 20, MAX_PRINTED = 12 };

typedef enum role { INPUT, OUTPUT, IN_PLACE } role;

typedef struct view {
    rg_tensor tensor; /* first, so that read_tensor can cast it to the view */
    rg_tensor storage;
    const array *expected;
    const unsigned char *initial_bytes; /* the storage before the call */
    int64_t first_byte, end_byte;       /* of the elements within the storage */
    role role;
    bool verified;
    struct view *next;
} view;

static view *views;
static bool only_dense, mixed_placement;

void start_views(bool dense)
{
    only_dense = dense;
    mixed_placement = !dense && one_in(8);
}

static bool repeats_along(const array *a, int axis)
{
    const int64_t step = count_elements(slice_shape(a->shape, axis + 1, a->shape.rank));
    for (int64_t i = 0; i < a->n; i++)
        if (i / step % a->shape.dims[axis] > 0 && get_bits(a, i) != get_bits(a, i - step))
            return false;
    return true;
}

/* Chooses strides and an offset from the start of the elements, and returns the bytes spanned. */
static int64_t choose_layout(rg_tensor *t, const array *a, role r)
{
    const bool dense = only_dense || a->n > STRIDED_LIMIT || one_in(2);
    const bool permuted = !dense && one_in(2);
    int order[RG_MAX_RANK] = {0};
    for (int d = 0; d < t->rank; d++) {
        const int other = permuted ? (int)random_between(0, d) : d;
        order[d] = order[other];
        order[other] = d;
    }
    int64_t span = 1, first = 0;
    for (int position = t->rank - 1; position >= 0; position--) {
        const int d = order[position];
        const int64_t size = t->shape[d] = a->shape.dims[d];
        t->strides[d] = span;
        if (!dense && r == INPUT && repeats_along(a, d) && one_in(2))
            t->strides[d] = 0;
        else if (!dense && span < 4 * a->n && one_in(3))
            t->strides[d] += one_in(2) ? span : random_between(1, 3);
        const int64_t extent = size > 1 ? t->strides[d] * (size - 1) : 0;
        span += extent;
        if (!dense && one_in(4)) {
            t->strides[d] = -t->strides[d];
            first += extent;
        }
    }
    t->offset = first * get_element_size(a->type);
    return a->n ? span * get_element_size(a->type) : 0;
}

/* Copies between an array and the image of a view's storage, in either direction. */
static void copy_elements(const rg_tensor *t, unsigned char *image, const array *a, bool to_image)
{
    const int width = get_element_size(a->type);
    int outer = t->rank;
    int64_t chunk = 1, coord[RG_MAX_RANK] = {0};
    while (outer > 0 && t->strides[outer - 1] == chunk)
        chunk *= t->shape[--outer];
    int64_t offset = t->offset;
    for (int64_t i = 0; i < a->n; i += chunk) {
        unsigned char *strided = image + offset, *dense = a->bytes + i * width;
        memcpy(to_image ? strided : dense, to_image ? dense : strided, (size_t)(chunk * width));
        for (int d = outer - 1; d >= 0; d--) {
            offset += t->strides[d] * width;
            if (++coord[d] < t->shape[d])
                break;
            offset -= t->strides[d] * t->shape[d] * width;
            coord[d] = 0;
        }
    }
}

static const rg_tensor *create_view(const array *a, role r, bool on_device)
{
    if (!a)
        return NULL;
    view *v = allocate_scratch(sizeof *v);
    rg_tensor *t = &v->tensor;
    *t = (rg_tensor){.dtype = a->type, .rank = a->shape.rank};
    const int64_t span = choose_layout(t, a, r);

    /* An input ends where its memory does, so that a sanitizer sees a read past it. */
    const int64_t guard = r == INPUT ? 0 : GUARD_BYTES;
    const int64_t before =
        guard + (only_dense || one_in(2) ? 0 : random_between(1, 9) * get_element_size(a->type));
    const int64_t bytes = before + span + guard;
    t->offset += before;
    unsigned char *initial_bytes = allocate_scratch(bytes);
    memset(initial_bytes, (int)random_between(2, 255), (size_t)bytes);
    copy_elements(t, initial_bytes, a, true);

    unsigned char *memory = allocate_scratch(bytes + (only_dense ? ALIGNMENT : 0));
    if (only_dense)
        memory += -(uintptr_t)memory % ALIGNMENT;
    memcpy(memory, initial_bytes, (size_t)bytes);
    v->storage = rg_vector(memory, RG_UINT8, bytes);
    if (on_device) {
        const rg_tensor host = v->storage;
        const rg_stats stats = rg_context_stats(ctx);
        RUN(rg_to_device, &v->storage, &host);
        exclude_from_launch_count(stats);
    }
    t->data = v->storage.data;
    t->buffer = v->storage.buffer;
    t->offset += v->storage.offset;
    v->expected = a;
    v->initial_bytes = initial_bytes;
    v->first_byte = before;
    v->end_byte = before + span;
    v->role = r;
    v->next = views;
    views = v;
    return t;
}

static bool choose_device_placement(void)
{
    return current->placement == ON_DEVICE && !(mixed_placement && one_in(2));
}

const rg_tensor *make_input(const array *a)
{
    return create_view(a, INPUT, choose_device_placement());
}

const rg_tensor *make_output(const array *a)
{
    return create_view(a, OUTPUT, choose_device_placement());
}

const rg_tensor *make_in_place(const array *a)
{
    return create_view(a, IN_PLACE, choose_device_placement());
}

const rg_tensor *make_host_output(const array *a)
{
    return create_view(a, OUTPUT, false);
}

const rg_tensor *make_integer_input(const array *ints)
{
    return ints ? make_input(to_random_integer_type(ints)) : NULL;
}

static unsigned char *read_storage(const view *v)
{
    if (!v->storage.buffer)
        return v->storage.data;
    const rg_tensor host =
        rg_vector(allocate_scratch(v->storage.shape[0]), RG_UINT8, v->storage.shape[0]);
    RUN(rg_copy, &host, &v->storage);
    return host.data;
}

static array *unpack_elements(const view *v, unsigned char *image)
{
    array *actual = zeros(v->expected->type, v->expected->shape);
    copy_elements(&v->tensor, image, actual, false);
    return actual;
}

array *read_tensor(const rg_tensor *t)
{
    const view *v = (const view *)t;
    return unpack_elements(v, read_storage(v));
}

static void compare_arrays(const array *actual, const array *expected, int number)
{
    if (memcmp(actual->bytes, expected->bytes,
               (size_t)(expected->n * get_element_size(expected->type))) == 0)
        return;
    for (int64_t i = 0; i < expected->n; i++) {
        if (get_bits(actual, i) == get_bits(expected, i))
            continue;
        const double a = get_number(actual, i), b = get_number(expected, i);
        if ((expected->any_nan && isnan(a) && isnan(b)) ||
            (expected->tolerance > 0 && fabs(a - b) <= expected->tolerance))
            continue;
        fail_msg("tensor %d, element %" PRId64 ": actual %.17g (0x%" PRIx64
                 "), expected %.17g (0x%" PRIx64 ")",
                 number, i, a, get_bits(actual, i), b, get_bits(expected, i));
    }
}

/* A failed call leaves a device output unreadable until it is overwritten. The guard bytes on
 * either side are not restored, so they are still checked. */
static void restore_elements(const view *v)
{
    const rg_tensor destination = rg_tensor_slice(&v->storage, 0, v->first_byte, v->end_byte);
    const rg_tensor source =
        rg_vector(v->initial_bytes + v->first_byte, RG_UINT8, v->end_byte - v->first_byte);
    RUN(rg_copy, &destination, &source);
}

static void verify_view(const view *v, int number, bool after_failure)
{
    const int64_t bytes = v->storage.shape[0];
    if (after_failure && v->role == OUTPUT && v->storage.buffer)
        restore_elements(v);
    unsigned char *image = read_storage(v);
    if (v->role == INPUT || (after_failure && v->role == IN_PLACE)) {
        if (memcmp(image, v->initial_bytes, (size_t)bytes) != 0)
            fail_msg("tensor %d should not have changed", number);
        return;
    }
    const array *actual = unpack_elements(v, image);
    unsigned char *expected = memcpy(allocate_scratch(bytes), v->initial_bytes, (size_t)bytes);
    copy_elements(&v->tensor, expected, actual, true);
    if (memcmp(image, expected, (size_t)bytes) != 0)
        fail_msg("bytes outside tensor %d have changed", number);
    if (!after_failure)
        compare_arrays(actual, v->expected, number);
}

void verify_views(bool after_failure)
{
    int number = 0;
    for (view *v = views; v; v = v->next, number++) {
        if (!v->verified)
            verify_view(v, number, after_failure);
        v->verified = true;
    }
}

void skip_view_verification(void)
{
    for (view *v = views; v; v = v->next)
        v->verified = true;
}

bool has_unverified_views(void)
{
    return views && !views->verified;
}

void print_views(void)
{
    static const char *const roles[] = {"input", "output", "in place"};
    int number = 0;
    for (const view *v = views; v && number < MAX_PRINTED; v = v->next, number++) {
        const rg_tensor *t = &v->tensor;
        print_error("  tensor %d: %s, %s, %s, offset %" PRId64 ", size:stride", number,
                    roles[v->role], t->buffer ? "device" : "host", rg_dtype_name(t->dtype),
                    t->offset);
        for (int d = 0; d < t->rank; d++)
            print_error(" %" PRId64 ":%" PRId64, t->shape[d], t->strides[d]);
        print_error("\n");
    }
}

void release_views(void)
{
    for (; views; views = views->next)
        rg_tensor_free(&views->storage);
}
