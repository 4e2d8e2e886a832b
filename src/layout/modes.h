/* The algebra's internal representation: parts of layouts, and flat lists of modes with the fastest
 * first. Both orders map to that list, so each algorithm is written once. */
#ifndef RG_LAYOUT_MODES_H
#define RG_LAYOUT_MODES_H

#include "tuple.h"

/* A layout, or a mode of one at any depth. */
typedef struct rg_part {
    rg_node shape, stride;
} rg_part;

static inline rg_part rg_whole(const rg_layout *layout)
{
    return (rg_part){rg_root(&layout->shape), rg_root(&layout->stride)};
}

static inline rg_part rg_part_mode(rg_part p, int index)
{
    return (rg_part){rg_node_mode(p.shape, index), rg_node_mode(p.stride, index)};
}

int64_t rg_part_cosize(rg_calc *c, rg_part p);

typedef struct rg_mode {
    int64_t extent, stride;
} rg_mode;

/* Capacity for a gap before each leaf, and a last mode. */
typedef struct rg_modes {
    int count;
    rg_mode mode[RG_TUPLE_MAX_LEAVES + 1];
} rg_modes;

/* Appends a mode. It is dropped if its extent is 1, and merged if contiguous with the last. */
void rg_modes_add(rg_calc *c, rg_modes *m, int64_t extent, int64_t stride);
/* The coalesced modes of `p`. `keep_slowest_mode` keeps that mode even when its extent is 1, so
 * that the result also equals `p` on indices past its size. */
void rg_modes_read(rg_calc *c, rg_modes *m, rg_part p, rg_order order, bool keep_slowest_mode);

/* Writes a shape and its stride together. */
typedef struct rg_writer {
    rg_calc *calc;
    rg_order order;
    rg_builder shape, stride;
} rg_writer;

void rg_write_start(rg_writer *w, rg_calc *c, rg_order order);
void rg_write_open(rg_writer *w);
void rg_write_close(rg_writer *w);
void rg_write_part(rg_writer *w, rg_part p);
void rg_write_mode(rg_writer *w, rg_mode mode);
/* 1:0 for no mode, integers for one, else a flat tuple in the writer's order. */
void rg_write_modes(rg_writer *w, const rg_modes *m);
/* Stores the layout unless the calculation failed. */
rg_status rg_write_finish(rg_writer *w, rg_layout *out);

/* What has been written, while the calculation has not failed. */
static inline rg_part rg_writer_get_part(const rg_writer *w)
{
    return (rg_part){rg_root(&w->shape.tuple), rg_root(&w->stride.tuple)};
}

/* These take parts with no zero extent. */
void rg_write_composition(rg_writer *w, rg_part a, rg_part b);
void rg_write_complement(rg_writer *w, rg_part a, int64_t size);

/* rg_layout_check, and rejects a zero extent, since indexing such a layout divides by zero. */
rg_status rg_operand_check(const rg_layout *layout, const char *name, rg_error *err);
rg_status rg_orders_check(const rg_layout *a, const rg_layout *b, rg_error *err);

#endif
