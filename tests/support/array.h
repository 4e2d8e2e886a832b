/* Dense host arrays and their elements: the data type of the oracles. Nothing here calls the
 * library. Arrays live until the round ends. */
#ifndef TESTS_ARRAY_H
#define TESTS_ARRAY_H

#include <ragged/tensor.h>

#define COUNT_OF(list) ((int)(sizeof(list) / sizeof *(list)))

typedef struct shape {
    int rank;
    int64_t dims[RG_MAX_RANK];
} shape;

#define SHAPE(...) ((shape){COUNT_OF(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})
#define SCALAR ((shape){0, {0}})

shape concat_shapes(shape a, shape b);
/* Dimensions [start, stop). */
shape slice_shape(shape s, int start, int stop);
int64_t count_elements(shape s);
/* The row-major coordinate of element `i`. */
void unravel_index(int64_t *coord, shape s, int64_t i);
/* The element of `from` that element `i` of `to` reads when one is broadcast to the other. */
int64_t get_broadcast_index(shape from, shape to, int64_t i);

typedef struct array {
    rg_dtype type;
    shape shape;
    int64_t n;   /* elements */
    int64_t row; /* elements in one entry of the first dimension */
    union {
        unsigned char *bytes;
        int64_t *ints; /* of an RG_INT64 array */
    };
    bool any_nan;     /* when compared: a result of arithmetic, so any NaN equals any other */
    double tolerance; /* when compared: the absolute error allowed */
} array;

/* Zeroed memory that is freed by release_scratch, which the harness calls after each round. */
void *allocate_scratch(int64_t bytes);
/* Makes release_scratch call release(object) too, newest first. */
void defer_release(void (*release)(void *), void *object);
void release_scratch(void);

array *zeros(rg_dtype type, shape s);
array *clone_array(const array *a);
/* The same memory under another shape. */
array *reshape_array(const array *a, shape s);
/* The values of `a` in another type that holds them. */
array *convert_array(const array *a, rg_dtype type);
array *make_vector(rg_dtype type, int n, const double *values);

#define VECTOR(type, ...)                                                                          \
    make_vector(type, COUNT_OF(((double[]){__VA_ARGS__})), (double[]){__VA_ARGS__})
#define INTS(...) VECTOR(RG_INT64, __VA_ARGS__)
#define FLOATS(...) VECTOR(RG_FLOAT32, __VA_ARGS__)
#define BOOLS(...) VECTOR(RG_BOOL, __VA_ARGS__)

int get_element_size(rg_dtype type);
bool is_float(rg_dtype type);
bool is_signed(rg_dtype type);
/* Whether an integer type holds `value`. */
bool can_represent(rg_dtype type, int64_t value);
/* The nearest value of a float type, ties to even. */
double round_to_type(rg_dtype type, double value);

uint64_t get_bits(const array *a, int64_t i);
void set_bits(array *a, int64_t i, uint64_t bits);
int64_t get_int(const array *a, int64_t i);
/* Of any type. Setting rounds for a float type, and needs a value that fits for any other. */
double get_number(const array *a, int64_t i);
void set_number(array *a, int64_t i, double value);

/* Row `i` of `to` from row `j` of `from`, rows being `size` elements. */
void copy_row(array *to, int64_t i, const array *from, int64_t j, int64_t size);
/* Sets every element to the first of `value`. */
void fill_array(array *a, const array *value);
/* The first element as a fill value. */
rg_scalar to_scalar(const array *value);

#endif
