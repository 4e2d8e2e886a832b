/* Drawings of a layout's offsets: mode 0 runs down, and the other modes across. */
#ifndef RAGGED_CLI_LAYOUT_DRAW_H
#define RAGGED_CLI_LAYOUT_DRAW_H

#include <ragged/layout.h>

enum { CLI_GRID_LIMIT = 1 << 16 }; /* cells */

/* Each prints to standard output, and takes a layout of at most CLI_GRID_LIMIT cells. */
rg_status cli_print_layout_grid(const rg_layout *layout, rg_error *err);
rg_status cli_print_layout_svg(const rg_layout *layout, rg_error *err);

#endif
