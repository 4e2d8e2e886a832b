#include "array.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

shape concat_shapes(shape a, shape b)
{
    for (int d = 0; d < b.rank; d++)
        a.dims[a.rank++] = b.dims[d];
    return a;
}

shape slice_shape(shape s, int start, int stop)
{
    shape result = {0};
    for (int d = start; d < stop; d++)
        result.dims[result.rank++] = s.dims[d];
    return result;
}

int64_t count_elements(shape s)
{
    int64_t n = 1;
    for (int d = 0; d < s.rank; d++)
        n *= s.dims[d];
    return n;
}

void unravel_index(int64_t *coord, shape s, int64_t i)
{
    for (int d = s.rank - 1; d >= 0; d--) {
        coord[d] = i % s.dims[d];
        i /= s.dims[d];
    }
}

int64_t get_broadcast_index(shape from, shape to, int64_t i)
{
    int64_t coord[RG_MAX_RANK] = {0}, source = 0;
    unravel_index(coord, to, i);
    for (int d = 0; d < from.rank; d++)
        source = source * from.dims[d] + (from.dims[d] == 1 ? 0 : coord[to.rank - from.rank + d]);
    return source;
}

typedef struct deferred_release {
    struct deferred_release *next;
    void (*release)(void *);
    void *object;
} deferred_release;

static deferred_release *newest;

static void *allocate_zeroed(size_t bytes)
{
    void *memory = calloc(bytes ? bytes : 1, 1);
    if (!memory) {
        fprintf(stderr, "the test cannot allocate %llu bytes\n", (unsigned long long)bytes);
        exit(EXIT_FAILURE);
    }
    return memory;
}

void defer_release(void (*release)(void *), void *object)
{
    deferred_release *o = allocate_zeroed(sizeof *o);
    *o = (deferred_release){newest, release, object};
    newest = o;
}

/* Each block is an allocation of its own, so that sanitizers see where it ends. */
void *allocate_scratch(int64_t bytes)
{
    void *memory = allocate_zeroed((size_t)bytes);
    defer_release(free, memory);
    return memory;
}

void release_scratch(void)
{
    while (newest) {
        deferred_release *o = newest;
        newest = o->next;
        o->release(o->object);
        free(o);
    }
}

array *reshape_array(const array *a, shape s)
{
    array *result = allocate_scratch(sizeof *result);
    *result = *a;
    result->shape = s;
    result->n = count_elements(s);
    result->row = count_elements(slice_shape(s, 1, s.rank));
    return result;
}

array *zeros(rg_dtype type, shape s)
{
    return reshape_array(
        &(array){.type = type,
                 .bytes = allocate_scratch(count_elements(s) * get_element_size(type))},
        s);
}

array *clone_array(const array *a)
{
    array *result = zeros(a->type, a->shape);
    copy_row(result, 0, a, 0, a->n);
    return result;
}

array *convert_array(const array *a, rg_dtype type)
{
    array *result = zeros(type, a->shape);
    for (int64_t i = 0; i < a->n; i++) {
        if (is_float(type) || is_float(a->type))
            set_number(result, i, get_number(a, i));
        else
            set_bits(result, i, (uint64_t)get_int(a, i));
    }
    return result;
}

array *make_vector(rg_dtype type, int n, const double *values)
{
    array *result = zeros(type, SHAPE(n));
    for (int i = 0; i < n; i++)
        set_number(result, i, values[i]);
    return result;
}

static const struct {
    int size;
    bool is_signed;
    int exponent_bits, fraction_bits;
} types[RG_DTYPE_COUNT] = {
    [RG_BOOL] = {1, false, 0, 0},     [RG_INT8] = {1, true, 0, 0},
    [RG_INT16] = {2, true, 0, 0},     [RG_INT32] = {4, true, 0, 0},
    [RG_INT64] = {8, true, 0, 0},     [RG_UINT8] = {1, false, 0, 0},
    [RG_UINT16] = {2, false, 0, 0},   [RG_UINT32] = {4, false, 0, 0},
    [RG_UINT64] = {8, false, 0, 0},   [RG_FLOAT16] = {2, true, 5, 10},
    [RG_BFLOAT16] = {2, true, 8, 7},  [RG_FLOAT32] = {4, true, 8, 23},
    [RG_FLOAT64] = {8, true, 11, 52},
};

int get_element_size(rg_dtype type)
{
    return types[type].size;
}

bool is_float(rg_dtype type)
{
    return types[type].exponent_bits > 0;
}

bool is_signed(rg_dtype type)
{
    return types[type].is_signed;
}

bool can_represent(rg_dtype type, int64_t value)
{
    const int bits = 8 * get_element_size(type) - is_signed(type);
    if (value < 0 && !is_signed(type))
        return false;
    return bits >= 63 || (value < 0 ? -(value + 1) : value) >> bits == 0;
}

static int get_exponent_bias(rg_dtype type)
{
    return (1 << (types[type].exponent_bits - 1)) - 1;
}

/* The exponent that a finite value has in a float type, where subnormals share the lowest. */
static int get_exponent(rg_dtype type, double value)
{
    const int lowest = 1 - get_exponent_bias(type);
    return value == 0 || ilogb(value) < lowest ? lowest : ilogb(value);
}

double round_to_type(rg_dtype type, double value)
{
    if (type == RG_FLOAT32)
        return (float)value;
    if (type == RG_FLOAT64 || !isfinite(value))
        return value;
    const int step = get_exponent(type, value) - types[type].fraction_bits;
    const double result = ldexp(nearbyint(ldexp(value, -step)), step);
    return get_exponent(type, result) > get_exponent_bias(type) ? copysign(INFINITY, value)
                                                                : result;
}

typedef union element {
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
} element;

uint64_t get_bits(const array *a, int64_t i)
{
    switch (get_element_size(a->type)) {
    case 1: return a->bytes[i];
    case 2: return ((const uint16_t *)a->bytes)[i];
    case 4: return ((const uint32_t *)a->bytes)[i];
    default: return ((const uint64_t *)a->bytes)[i];
    }
}

void set_bits(array *a, int64_t i, uint64_t bits)
{
    switch (get_element_size(a->type)) {
    case 1: a->bytes[i] = (uint8_t)bits; break;
    case 2: ((uint16_t *)a->bytes)[i] = (uint16_t)bits; break;
    case 4: ((uint32_t *)a->bytes)[i] = (uint32_t)bits; break;
    default: ((uint64_t *)a->bytes)[i] = bits;
    }
}

int64_t get_int(const array *a, int64_t i)
{
    const uint64_t sign = (uint64_t)is_signed(a->type) << (8 * get_element_size(a->type) - 1);
    return (int64_t)((get_bits(a, i) ^ sign) - sign);
}

static double decode_16_bits(rg_dtype type, unsigned bits)
{
    const int fraction_bits = types[type].fraction_bits, bias = get_exponent_bias(type);
    const int exponent = (int)(bits & 0x7fff) >> fraction_bits,
              fraction = (int)bits % (1 << fraction_bits);
    double value = ldexp(fraction + (1 << fraction_bits), exponent - bias - fraction_bits);
    if (exponent == 0)
        value = ldexp(fraction, 1 - bias - fraction_bits);
    if (exponent == 2 * bias + 1)
        value = fraction ? NAN : INFINITY;
    return bits & 0x8000 ? -value : value;
}

static unsigned encode_16_bits(rg_dtype type, double value)
{
    const int fraction_bits = types[type].fraction_bits, bias = get_exponent_bias(type);
    const unsigned sign = signbit(value) ? 0x8000 : 0;
    if (!isfinite(value))
        return sign | (2U * bias + 1) << fraction_bits |
               (isnan(value) ? 1U << (fraction_bits - 1) : 0);
    /* A normal value's leading one carries into the exponent field. */
    const int exponent = get_exponent(type, value);
    return sign | (((unsigned)(exponent + bias - 1) << fraction_bits) +
                   (unsigned)ldexp(fabs(value), fraction_bits - exponent));
}

double get_number(const array *a, int64_t i)
{
    const uint64_t bits = get_bits(a, i);
    switch (a->type) {
    case RG_FLOAT16:
    case RG_BFLOAT16: return decode_16_bits(a->type, (unsigned)bits);
    case RG_FLOAT32: return (element){.u32 = (uint32_t)bits}.f32;
    case RG_FLOAT64: return (element){.u64 = bits}.f64;
    default: return is_signed(a->type) ? (double)get_int(a, i) : (double)bits;
    }
}

void set_number(array *a, int64_t i, double value)
{
    switch (a->type) {
    case RG_FLOAT16:
    case RG_BFLOAT16: set_bits(a, i, encode_16_bits(a->type, round_to_type(a->type, value))); break;
    case RG_FLOAT32: set_bits(a, i, (element){.f32 = (float)value}.u32); break;
    case RG_FLOAT64: set_bits(a, i, (element){.f64 = value}.u64); break;
    default: set_bits(a, i, value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value);
    }
}

void copy_row(array *to, int64_t i, const array *from, int64_t j, int64_t size)
{
    const int64_t bytes = size * get_element_size(to->type);
    memcpy(to->bytes + i * bytes, from->bytes + j * bytes, (size_t)bytes);
}

void fill_array(array *a, const array *value)
{
    for (int64_t i = 0; i < a->n; i++)
        set_bits(a, i, get_bits(value, 0));
}

rg_scalar to_scalar(const array *value)
{
    if (is_float(value->type))
        return (rg_scalar){RG_SCALAR_FLOAT, {.f = get_number(value, 0)}};
    if (is_signed(value->type))
        return (rg_scalar){RG_SCALAR_INT, {.i = get_int(value, 0)}};
    return (rg_scalar){RG_SCALAR_UINT, {.u = get_bits(value, 0)}};
}
