/* Both questions reduce to a bounded linear Diophantine equation: is there an x with
 * sum(stride[i] * x[i]) == target and 0 <= x[i] <= bound[i]? */
#include "base/overlap.h"

#include <stdlib.h>

#define MAX_TERMS 64
#define MAX_SEARCH_STEPS (1 << 21)

typedef struct term {
    int64_t stride, bound;
} term;

typedef struct equation {
    int term_count;
    term terms[MAX_TERMS]; /* by decreasing stride */
    int64_t remaining_steps;
} equation;

/* Every sum of a range of terms is a multiple of `divisor` in [0, maximum]. */
typedef struct sum_range {
    int64_t divisor, maximum;
} sum_range;

static int64_t compute_gcd(int64_t a, int64_t b)
{
    return b == 0 ? a : compute_gcd(b, a % b);
}

/* a * b % modulus without overflow, for 0 <= a, b and modulus <= 2^62. */
static int64_t multiply_modulo(int64_t a, int64_t b, int64_t modulus)
{
    int64_t product = 0;
    for (a %= modulus; b > 0; b /= 2, a = 2 * a % modulus)
        product = (product + b % 2 * a) % modulus;
    return product;
}

/* The extended Euclidean algorithm, for coprime `value` and `modulus`. */
static int64_t invert_modulo(int64_t value, int64_t modulus)
{
    int64_t remainder[2] = {modulus, value % modulus}, coefficient[2] = {0, 1};
    int current = 0;
    for (; remainder[!current] != 0; current = !current) {
        const int64_t quotient = remainder[current] / remainder[!current];
        remainder[current] -= quotient * remainder[!current];
        coefficient[current] -= quotient * coefficient[!current];
    }
    return (coefficient[current] + modulus) % modulus;
}

static sum_range extend_range(sum_range range, term added)
{
    return (sum_range){compute_gcd(added.stride, range.divisor),
                       range.maximum + added.stride * added.bound};
}

/* A partition of the terms at `index`. The sum of the terms from `index` on must be
 * low_divisor * y, with y in [first, last] and in one residue class modulo `period`. */
typedef struct partition {
    int index;
    int64_t low_divisor, first, last, period;
} partition;

/* The partition with the fewest candidates for y. For slices of one array it separates two
 * dimensions, and leaves at most two candidates. */
static partition choose_partition(const term *terms, int count, int64_t target, int64_t divisor)
{
    sum_range low[MAX_TERMS + 1], high = {0, 0};
    low[count] = high;
    for (int i = count - 1; i > 0; i--)
        low[i] = extend_range(low[i + 1], terms[i]);
    partition best = {0, 1, 0, INT64_MAX, 1};
    for (int i = 1; i < count; i++) {
        high = extend_range(high, terms[i - 1]);
        const int64_t unit = low[i].divisor;
        const partition candidate = {i, unit, (rg_max(target - high.maximum, 0) + unit - 1) / unit,
                                     rg_min(target, low[i].maximum) / unit, high.divisor / divisor};
        if ((candidate.last - candidate.first) / candidate.period <
            (best.last - best.first) / best.period)
            best = candidate;
    }
    return best;
}

static bool has_solution(equation *problem, const term *terms, int count, int64_t target)
{
    sum_range range = {0, 0};
    for (int i = 0; i < count; i++)
        range = extend_range(range, terms[i]);
    if (target <= 0 || target > range.maximum)
        return target == 0;
    if (target % range.divisor != 0)
        return false;
    if (count == 1)
        return true;
    const partition split = choose_partition(terms, count, target, range.divisor);
    const int64_t inverse = invert_modulo(split.low_divisor / range.divisor, split.period);
    const int64_t residue = multiply_modulo(target / range.divisor, inverse, split.period);
    const int64_t skip = (residue + split.period - split.first % split.period) % split.period;
    for (int64_t y = split.first + skip; y <= split.last; y += split.period) {
        const int64_t low_sum = y * split.low_divisor;
        if (--problem->remaining_steps < 0 ||
            (has_solution(problem, terms + split.index, count - split.index, low_sum) &&
             has_solution(problem, terms, split.index, target - low_sum)))
            return true;
    }
    return false;
}

static void insert_term(equation *problem, int64_t stride, int64_t bound)
{
    int index = problem->term_count++;
    for (; index > 0 && problem->terms[index - 1].stride < stride; index--)
        problem->terms[index] = problem->terms[index - 1];
    problem->terms[index] = (term){stride, bound};
}

/* Terms of equal stride are equivalent to one term with the sum of their bounds. */
static void merge_term(equation *problem, int64_t stride, int64_t bound)
{
    for (int i = 0; i < problem->term_count; i++) {
        if (problem->terms[i].stride == stride) {
            problem->terms[i].bound += bound;
            return;
        }
    }
    if (stride > 0 && bound > 0)
        insert_term(problem, stride, bound);
}

static void add_view_terms(equation *problem, const rg_tensor *view)
{
    const int element_size = rg_element_size(view->dtype);
    merge_term(problem, 1, element_size - 1);
    for (int d = 0; d < view->rank; d++)
        if (view->shape[d] > 1)
            merge_term(problem, llabs(view->strides[d]) * element_size, view->shape[d] - 1);
}

bool rg_views_overlap(const rg_tensor *a, const rg_tensor *b)
{
    /* A shared byte is at first_byte + (a sum of a's terms) and last_byte - (a sum of b's). */
    equation problem = {.remaining_steps = MAX_SEARCH_STEPS};
    add_view_terms(&problem, a);
    add_view_terms(&problem, b);
    const int64_t first_byte = (intptr_t)a->data + a->offset + rg_tensor_extent(a).low;
    const int64_t last_byte = (intptr_t)b->data + b->offset + rg_tensor_extent(b).high - 1;
    return has_solution(&problem, problem.terms, problem.term_count, last_byte - first_byte);
}

bool rg_strides_collide(int rank, const int64_t *shape, const int64_t *strides)
{
    /* The difference of two coordinates is in [-(size - 1), size - 1], shifted here to start at
     * 0. Without loss of generality its first non-zero component, i, is positive. */
    equation problem;
    problem.term_count = 0;
    problem.remaining_steps = MAX_SEARCH_STEPS;
    for (int d = 0; d < rank; d++) {
        if (shape[d] > 1 && strides[d] == 0)
            return true;
        if (shape[d] > 1)
            insert_term(&problem, llabs(strides[d]), 2 * (shape[d] - 1));
    }
    int64_t shift = 0;
    for (int i = problem.term_count - 1; i >= 0; i--) {
        term *leading = &problem.terms[i];
        const int64_t bound = leading->bound;
        leading->bound = bound / 2 - 1;
        if (shift >= leading->stride &&
            has_solution(&problem, leading, problem.term_count - i, shift - leading->stride))
            return true;
        leading->bound = bound;
        shift += leading->stride * (bound / 2);
    }
    return false;
}
