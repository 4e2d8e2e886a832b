/* A layout's grid of offsets, as text and as SVG. */
#include "layout_draw.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct grid {
    const rg_layout *layout;
    int rows, columns;
    int digits; /* of the widest offset or column number */
} grid;

static rg_status get_cell_offset(int64_t *offset, const grid *g, int row, int column, rg_error *err)
{
    const bool lex = g->layout->order == RG_LEX;
    return rg_layout_at(offset, g->layout, lex ? row * g->columns + column : row + g->rows * column,
                        err);
}

static int count_digits(int64_t value)
{
    return snprintf(NULL, 0, "%" PRId64, value);
}

/* Also evaluates every cell, so that an overflow is found before anything is printed. */
static rg_status measure_grid(grid *g, const rg_layout *layout, rg_error *err)
{
    int64_t size, rows = 1;
    RG_TRY(rg_layout_size(&size, layout, err));
    if (size > 0 && rg_tuple_rank(&layout->shape) > 1) {
        const rg_tuple first = rg_tuple_mode(&layout->shape, 0);
        RG_TRY(rg_layout_product(&rows, &first, err));
    }
    *g = (grid){layout, size ? (int)rows : 0, (int)(size / rows), count_digits(size / rows - 1)};
    for (int64_t i = 0, offset; i < size; i++) {
        RG_TRY(rg_layout_at(&offset, layout, i, err));
        g->digits = count_digits(offset) > g->digits ? count_digits(offset) : g->digits;
    }
    return RG_OK;
}

rg_status cli_print_layout_grid(const rg_layout *layout, rg_error *err)
{
    grid g;
    RG_TRY(measure_grid(&g, layout, err));
    for (int row = 0; row < g.rows; row++) {
        for (int column = 0; column < g.columns; column++) {
            int64_t offset;
            RG_TRY(get_cell_offset(&offset, &g, row, column, err));
            printf("%*" PRId64, g.digits + 2, offset);
        }
        putchar('\n');
    }
    return RG_OK;
}

enum { LINE_HEIGHT = 28, CHARACTER_WIDTH = 9 }; /* pixels */

static void print_label(int x, int y, const char *colour, int64_t value)
{
    printf("<text x=\"%d\" y=\"%d\" fill=\"%s\">%" PRId64 "</text>\n", x, y + LINE_HEIGHT * 2 / 3,
           colour, value);
}

rg_status cli_print_layout_svg(const rg_layout *layout, rg_error *err)
{
    /* Offsets that are equal modulo 8 share a colour, which shows runs and bank conflicts. */
    static const char *const fills[] = {"#c6dbef", "#c7e9c0", "#fff7bc", "#fdd0a2",
                                        "#fcbba1", "#dadaeb", "#ccece6", "#e5e5e5"};
    char text[RG_LAYOUT_TEXT]; /* digits and punctuation that XML leaves alone */
    grid g;
    RG_TRY(rg_layout_to_text(text, sizeof text, layout, err));
    RG_TRY(measure_grid(&g, layout, err));
    const int cell_width = (g.digits + 2) * CHARACTER_WIDTH,
              left = (count_digits(g.rows) + 2) * CHARACTER_WIDTH;
    const int top = 2 * LINE_HEIGHT, title = ((int)strlen(text) + 2) * CHARACTER_WIDTH;
    const int grid_width = left + g.columns * cell_width + CHARACTER_WIDTH;
    const int width = grid_width > title ? grid_width : title,
              height = top + g.rows * LINE_HEIGHT + CHARACTER_WIDTH;
    printf("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
           "viewBox=\"0 0 %d %d\" font-family=\"monospace\" font-size=\"14\" "
           "text-anchor=\"middle\">\n<title>%s</title>\n"
           "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n"
           "<text x=\"%d\" y=\"%d\" text-anchor=\"start\">%s</text>\n",
           width, height, width, height, text, CHARACTER_WIDTH, LINE_HEIGHT * 2 / 3, text);
    for (int column = 0; column < g.columns; column++)
        print_label(left + column * cell_width + cell_width / 2, LINE_HEIGHT, "#666", column);
    for (int row = 0; row < g.rows; row++) {
        const int y = top + row * LINE_HEIGHT;
        print_label(left / 2, y, "#666", row);
        for (int column = 0; column < g.columns; column++) {
            const int x = left + column * cell_width;
            int64_t offset;
            RG_TRY(get_cell_offset(&offset, &g, row, column, err));
            printf("<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\" "
                   "stroke=\"#444\"/>\n",
                   x, y, cell_width, LINE_HEIGHT, fills[(uint64_t)offset % 8]);
            print_label(x + cell_width / 2, y, "black", offset);
        }
    }
    puts("</svg>");
    return RG_OK;
}
