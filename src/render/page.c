#include "render/page.h"

#include <math.h>

#include "base/units.h"

static const char *printable(struct arena *arena, const char *text)
{
    struct buffer safe = {.arena = arena};

    buffer_put_printable(&safe, text);
    return buffer_text(&safe);
}

static struct block *begin_block(struct page *page, enum block_kind kind)
{
    struct block *block = VEC_PUSH(page->arena, &page->blocks);

    *block = (struct block){.kind = kind, .text = ""};
    return block;
}

static struct block *continue_block(struct page *page, enum block_kind kind)
{
    struct block *last = page->blocks.count ? &page->blocks.items[page->blocks.count - 1] : NULL;

    return last && last->kind == kind ? last : begin_block(page, kind);
}

void page_add(struct page *page, enum block_kind kind, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    const char *text = printable(page->arena, text_vformat(page->arena, format, args));
    va_end(args);
    begin_block(page, kind)->text = text;
}

void page_item(struct page *page, unsigned number, const char *text)
{
    page_add(page, BLOCK_ITEM, "%s", text);
    page->blocks.items[page->blocks.count - 1].number = number;
}

static void add_cell(struct page *page, struct block *block, const char *text)
{
    const char *safe = printable(page->arena, text ? text : "-");

    *VEC_PUSH(page->arena, &block->cells) = safe;
}

void page_fact(struct page *page, const char *label, const char *format, ...)
{
    static const struct column columns[] = {{NULL, COLUMN_WORDS}, {NULL, COLUMN_PROSE}};
    struct block *facts = continue_block(page, BLOCK_FACTS);
    va_list args;

    facts->columns = columns;
    facts->column_count = COUNT_OF(columns);
    add_cell(page, facts, label);
    va_start(args, format);
    add_cell(page, facts, text_vformat(page->arena, format, args));
    va_end(args);
}

void page_bar_part(struct page *page, struct bar_part part)
{
    struct block *bar = continue_block(page, BLOCK_BAR);

    *VEC_PUSH(page->arena, &bar->parts) = part;
}

void page_table(struct page *page, const struct column *columns, size_t count)
{
    struct block *table = begin_block(page, BLOCK_TABLE);

    table->columns = columns;
    table->column_count = count;
}

void page_row(struct page *page, const char *const *cells)
{
    struct block *table = continue_block(page, BLOCK_TABLE);

    for (size_t i = 0; i < table->column_count; i++) {
        for (uint32_t j = 0; j < page->pending.count; j++) {
            if (page->pending.items[j].text != cells[i])
                continue;
            page->pending.items[j].cell = table->cells.count;
            *VEC_PUSH(page->arena, &table->extras) = page->pending.items[j];
        }
        add_cell(page, table, cells[i]);
    }
    page->pending.count = 0;
}

/* The text is copied, so that no other cell has its address. */
static const char *extend_cell(struct page *page, struct cell_extra extra)
{
    if (!page->is_html || !extra.text)
        return extra.text;
    extra.text = text_copy(page->arena, slice_of(extra.text));
    *VEC_PUSH(page->arena, &page->pending) = extra;
    return extra.text;
}

const char *page_name_cell(struct page *page, const char *label, const char *name)
{
    return name ? extend_cell(page, (struct cell_extra){.text = label, .whole = name}) : label;
}

const char *page_kernel_cell(struct page *page, const char *label, const char *name)
{
    return name ? extend_cell(page,
                              (struct cell_extra){.text = label, .whole = name, .is_kernel = true})
                : label;
}

const char *page_link_cell(struct page *page, struct link link)
{
    return page_can_follow(page, link)
               ? extend_cell(page, (struct cell_extra){.text = link.label, .link = link})
               : link.label;
}

void page_anchor(struct page *page, const char *anchor)
{
    *VEC_PUSH(page->arena, &page_last(page)->anchors) = anchor;
}

void page_link(struct page *page, struct link link)
{
    if (page_can_follow(page, link))
        *VEC_PUSH(page->arena, &page_last(page)->links) = link;
}

void page_chart(struct page *page, const char *markup)
{
    begin_block(page, BLOCK_CHART)->text = markup;
}

void page_more(struct page *page, size_t shown, size_t count, const char *where)
{
    if (count > shown)
        page_add(page, BLOCK_NOTE, "%s more; %s.",
                 units_count(page->arena, (int64_t)(count - shown)), where);
}

const char *bar_glyph(unsigned style)
{
    static const char *const glyphs[] = {"█", "▓", "▒", "░", "=", "~", "+", "#", ":", "-", "?"};

    return glyphs[style % COUNT_OF(glyphs)];
}

size_t bar_cells(const struct block *bar, uint32_t index, size_t width)
{
    double before = 0, all = 0;

    for (uint32_t i = 0; i < bar->parts.count; i++) {
        before += i < index ? bar->parts.items[i].percent : 0;
        all += bar->parts.items[i].percent;
    }
    if (all <= 0)
        return 0;
    double scale = (double)width / all;
    return (size_t)(lround((before + bar->parts.items[index].percent) * scale) -
                    lround(before * scale));
}
