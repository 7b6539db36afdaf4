/* What all charts share, and those that are made of boxes. */
#include "render/chart.h"

#include <math.h>

#include "base/stats.h"
#include "base/units.h"
#include "render/html.h"

#define COLUMNS_HEIGHT 150
#define FEWEST_COLUMNS 12 /* that a grid's width is shared between */
#define LABEL_HEIGHT 20
#define GRID_ROW_HEIGHT 18

void chart_key(struct arena *arena, struct chart *chart, const char *style, const char *label)
{
    for (uint32_t i = 0; i < chart->legend.count; i++)
        if (strcmp(chart->legend.items[i].style, style) == 0)
            return;
    *VEC_PUSH(arena, &chart->legend) = (struct mark){.style = style, .label = label};
}

struct buffer chart_begin(struct page *page, const struct chart *chart, unsigned height)
{
    struct buffer out = {.arena = page->arena};

    buffer_format(&out, "<figure class=\"chart %s\"><div><svg width=\"100%%\" height=\"%u\">\n",
                  chart->name, height);
    return out;
}

void chart_end(struct page *page, const struct chart *chart, struct buffer *out, const char *after)
{
    buffer_format(out, "</svg></div>%s", after);
    for (uint32_t i = 0; i < chart->legend.count; i++)
        buffer_format(out, "%s<li class=\"%s\">%s</li>%s", i ? "" : "<ul class=\"legend\">",
                      chart->legend.items[i].style,
                      html_text(page->arena, chart->legend.items[i].label),
                      i + 1 < chart->legend.count ? "" : "</ul>");
    buffer_format(out, "<figcaption class=\"note\">%s</figcaption></figure>\n",
                  html_text(page->arena, chart->caption));
    page_chart(page, buffer_text(out));
}

void chart_put_mark(const struct page *page, struct buffer *out, const struct mark *mark,
                    const char *shape, const char *over)
{
    bool is_link = page_can_follow(page, mark->link);

    if (is_link)
        html_open_link(out, mark->link);
    buffer_format(out, "%s class=\"%s\"><title>%s</title></%.*s>%s%s\n", shape, mark->style,
                  html_text(out->arena, mark->title), (int)strcspn(shape + 1, " "), shape + 1, over,
                  is_link ? "</a>" : "");
}

void chart_put_text(struct buffer *out, const char *style, double x_pct, double y, const char *text)
{
    buffer_format(out, "<text class=\"%s\" x=\"%.2f%%\" y=\"%.0f\">%s</text>", style, x_pct, y,
                  html_text(out->arena, text));
}

void chart_put_line(struct buffer *out, const char *style, double x1_pct, double y1, double x2_pct,
                    double y2)
{
    buffer_format(out, "<line class=\"%s\" x1=\"%.2f%%\" y1=\"%.1f\" x2=\"%.2f%%\" y2=\"%.1f\"/>",
                  style, x1_pct, y1, x2_pct, y2);
}

double chart_tick_size(double top)
{
    double power = pow(10, floor(log10(top / 5)));

    return power * (top <= 5 * power ? 1 : top <= 10 * power ? 2 : top <= 25 * power ? 5 : 10);
}

void chart_add_columns(struct page *page, const struct chart_columns *columns)
{
    struct arena *arena = page->arena;
    const struct marks *marks = &columns->marks;
    struct buffer out = chart_begin(page, &columns->chart, COLUMNS_HEIGHT + LABEL_HEIGHT);
    double tick = chart_tick_size(fmax(columns->top_ns, 5));
    int ticks = (int)fmax(ceil(columns->top_ns / tick), 1);
    double scale = COLUMNS_HEIGHT / (ticks * tick), width = 100.0 / marks->count;

    for (int i = 0; i <= ticks; i++) {
        double y = COLUMNS_HEIGHT - i * tick * scale;

        chart_put_line(&out, "grid", 0, y, 100, y);
        chart_put_text(&out, "side", 0, y, units_time(arena, stats_round(i * tick)));
    }
    for (uint32_t i = 0; i < marks->count; i++) {
        double whole = marks->items[i].value * scale, height = fmax(fmin(whole, COLUMNS_HEIGHT), 1);

        chart_put_mark(page, &out, &marks->items[i],
                       text_format(arena,
                                   "<rect x=\"%.2f%%\" y=\"%.1f\" width=\"%.2f%%\" height=\"%.1f\"",
                                   (i + 0.1) * width, COLUMNS_HEIGHT - height, 0.8 * width, height),
                       "");
        if (whole > COLUMNS_HEIGHT + 1)
            chart_put_line(&out, "cut", i * width, 14, (i + 1) * width, 8);
    }
    if (!isnan(columns->median_ns))
        chart_put_line(&out, "median", 0, COLUMNS_HEIGHT - columns->median_ns * scale, 100,
                       COLUMNS_HEIGHT - columns->median_ns * scale);
    chart_put_text(&out, "start", 0, COLUMNS_HEIGHT + 16, marks->items[0].label);
    chart_put_text(&out, "end", 100, COLUMNS_HEIGHT + 16, marks->items[marks->count - 1].label);
    chart_end(page, &columns->chart, &out, "");
}

/* An inner <svg> cuts off what does not fit. */
static const char *clipped_text(struct arena *arena, const char *style, double x_pct,
                                double width_pct, unsigned y, unsigned height, const char *text)
{
    return text_format(arena,
                       "<svg x=\"%.2f%%\" y=\"%u\" width=\"%.2f%%\" height=\"%u\">"
                       "<text class=\"%s\" y=\"50%%\">%s</text></svg>",
                       x_pct, y, width_pct, height, style, html_text(arena, text));
}

static void put_boxes(const struct page *page, struct buffer *out, const struct chart_row *row,
                      unsigned y, unsigned height)
{
    struct arena *arena = page->arena;
    double x = 0;

    for (uint32_t i = 0; i < row->boxes.count; i++) {
        const struct mark *box = &row->boxes.items[i];
        double width = fmax(100 * box->value, 0);

        chart_put_mark(page, out, box,
                       text_format(arena,
                                   "<rect x=\"%.2f%%\" y=\"%u\" width=\"%.2f%%\" height=\"%u\"", x,
                                   y, width, height),
                       box->label && width >= 5
                           ? clipped_text(arena, "inside", x, width - 0.5, y, height, box->label)
                           : "");
        x += width;
    }
    if (row->tail)
        chart_put_text(out, "tail", x, y + height / 2.0, row->tail);
}

void chart_add_rows(struct page *page, const struct chart_rows *rows)
{
    struct buffer body = {.arena = page->arena};
    unsigned y = 0;

    for (uint32_t i = 0; i < rows->rows.count; i++) {
        const struct chart_row *row = &rows->rows.items[i];

        if (row->label) {
            double width = !row->note ? 100 : strlen(row->note) > 10 ? 62 : 78;

            y += i ? 6 : 0;
            buffer_put(&body,
                       clipped_text(page->arena, "label", 0, width, y, LABEL_HEIGHT, row->label));
            if (row->note)
                chart_put_text(&body, "end", 100, y + 14, row->note);
            y += LABEL_HEIGHT;
        }
        put_boxes(page, &body, row, y, rows->height);
        y += rows->height + 1;
    }
    struct buffer out = chart_begin(page, &rows->chart, y);
    buffer_put(&out, buffer_text(&body));
    chart_end(page, &rows->chart, &out, "");
}

void chart_add_grid(struct page *page, const struct chart_grid *grid)
{
    unsigned height = grid->rows * GRID_ROW_HEIGHT;
    struct buffer out = chart_begin(page, &grid->chart, height + LABEL_HEIGHT);
    double width = 100.0 / MAX(grid->columns, FEWEST_COLUMNS);

    for (uint32_t row = 0; row < grid->rows; row++) {
        unsigned y = row * GRID_ROW_HEIGHT, middle = y + GRID_ROW_HEIGHT / 2;

        chart_put_text(&out, "side", 0, middle, grid->row_labels[row]);
        for (uint32_t i = 0; i < grid->columns; i++) {
            const struct mark *cell = &grid->cells[row * grid->columns + i];

            if (cell->style)
                chart_put_mark(
                    page, &out, cell,
                    text_format(page->arena, "<rect x=%.2f%% y=%u width=%.2f%% height=%d",
                                i * width, y, width, GRID_ROW_HEIGHT),
                    cell->value == 1
                        ? text_format(page->arena, "<circle cx=\"%.2f%%\" cy=\"%u\" r=\"2.5\"/>",
                                      (i + 0.5) * width, middle)
                        : "");
        }
    }
    chart_put_text(&out, "start", 0, height + 16, grid->first_label);
    if (grid->columns > 1)
        chart_put_text(&out, "end", grid->columns * width, height + 16, grid->last_label);
    chart_end(page, &grid->chart, &out, "");
}
