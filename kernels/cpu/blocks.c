/*
 * The arrays are `outer` rows, in each of which a block has a run of `inner` elements. A panel is
 * what gets measured and then rounded, while it is still in the cache: one block if runs are long,
 * and else many side by side, with a maximum for each column so that vectors can span blocks.
 * Threads take whole panels if there are enough, and otherwise share each in turn.
 */
#include "cpu/blocks.h"

#include "cpu/threads.h"
#include "formats/float32.h"

#include <stdatomic.h>

enum { PANEL_COLUMNS = 1024, WIDEST_VECTOR = 16 };

typedef struct {
    const Target *target;
    const Job *job;
    size_t outer;
    size_t blocks;
    size_t inner;
    bool by_columns;
    size_t panel_blocks;
    size_t panels;
    uint32_t panel_threads;
} Layout;

typedef struct {
    const Layout *layout;
    Tile tile;
    size_t blocks;
    atomic_uint_least32_t maxima[PANEL_COLUMNS]; /* of each block */
} Panel;

static void panel_update_maximum(Panel *panel, size_t block, uint32_t maximum)
{
    atomic_uint_least32_t *shared = &panel->maxima[block];
    uint_least32_t seen = atomic_load_explicit(shared, memory_order_relaxed);
    if (seen < maximum && panel->layout->panel_threads == 1)
        atomic_store_explicit(shared, maximum, memory_order_relaxed);
    else
        while (seen < maximum && !atomic_compare_exchange_weak(shared, &seen, maximum))
            continue;
}

static uint32_t panel_maximum(Panel *panel, size_t block)
{
    return atomic_load_explicit(&panel->maxima[block], memory_order_relaxed);
}

/* Cuts across the longer side, but never through a row of columns. False if nothing is left. */
static bool panel_share(const Panel *panel, size_t part, size_t parts, Tile *share)
{
    *share = panel->tile;
    if (panel->layout->by_columns || share->rows > share->width) {
        Span rows = qk_threads_share(share->rows, 1, part, parts);
        share->start += rows.start * share->stride;
        share->rows = rows.end - rows.start;
    } else {
        Span columns = qk_threads_share(share->width, WIDEST_VECTOR, part, parts);
        share->start += columns.start;
        share->width = columns.end - columns.start;
    }
    return share->rows > 0 && share->width > 0;
}

static void run_measure(void *context, size_t part, size_t parts)
{
    Panel *panel = context;
    Tile share;
    if (panel_share(panel, part, parts, &share))
        panel_update_maximum(panel, 0,
                             panel->layout->target->tile_maximum(panel->layout->job, &share));
}

static void run_round(void *context, size_t part, size_t parts)
{
    Panel *panel = context;
    Tile share;
    if (panel_share(panel, part, parts, &share))
        panel->layout->target->tile_round(panel->layout->job, &share, panel_maximum(panel, 0));
}

static bool tile_can_fold(Tile tile)
{
    return tile.width == tile.stride && tile.width * WIDEST_VECTOR <= PANEL_COLUMNS &&
           tile.rows >= (size_t)4 * WIDEST_VECTOR;
}

/* Joins narrow rows that touch into rows of whole vectors. Returns those left over as one more. */
static Tile tile_fold(Tile *tile)
{
    Tile rest = {0, 0, 1, 0};
    if (tile_can_fold(*tile)) {
        size_t width = tile->width * WIDEST_VECTOR;
        rest.width = tile->rows % WIDEST_VECTOR * tile->width;
        *tile = (Tile){tile->start, width, tile->rows / WIDEST_VECTOR, width};
        rest.start = tile->start + tile->rows * width;
    }
    return rest;
}

static void columns_measure(void *context, size_t part, size_t parts)
{
    Panel *panel = context;
    const Layout *layout = panel->layout;
    Tile share;
    if (!panel_share(panel, part, parts, &share))
        return;
    Tile rest = tile_fold(&share);
    _Alignas(64) float columns[PANEL_COLUMNS];
    memset(columns, 0, share.width * sizeof *columns);
    layout->target->columns_update_maxima(layout->job, &share, columns);
    if (rest.width > 0)
        layout->target->columns_update_maxima(layout->job, &rest, columns);
    for (size_t column = 0, block = 0; column < share.width; column += layout->inner) {
        uint32_t maximum = 0;
        for (size_t i = column; i < column + layout->inner; i++)
            maximum = float32_to_bits(columns[i]) > maximum ? float32_to_bits(columns[i]) : maximum;
        panel_update_maximum(panel, block, maximum);
        block = block + 1 < panel->blocks ? block + 1 : 0;
    }
}

static void columns_round(void *context, size_t part, size_t parts)
{
    Panel *panel = context;
    const Layout *layout = panel->layout;
    Tile share;
    if (!panel_share(panel, part, parts, &share))
        return;
    Tile rest = tile_fold(&share);
    _Alignas(64) float columns[PANEL_COLUMNS];
    for (size_t column = 0, block = 0; column < share.width; column += layout->inner) {
        float maximum = float32_from_bits(panel_maximum(panel, block));
        for (size_t i = column; i < column + layout->inner; i++)
            columns[i] = maximum;
        block = block + 1 < panel->blocks ? block + 1 : 0;
    }
    layout->target->columns_round(layout->job, &share, columns);
    if (rest.width > 0)
        layout->target->columns_round(layout->job, &rest, columns);
}

/* Where each column is a block, and one thread has them all, there is nothing to combine. */
static void columns_round_apart(const Layout *layout, Tile tile)
{
    _Alignas(64) float columns[PANEL_COLUMNS];
    memset(columns, 0, tile.width * sizeof *columns);
    layout->target->columns_update_maxima(layout->job, &tile, columns);
    layout->target->columns_round(layout->job, &tile, columns);
}

static void panel_round(const Layout *layout, Tile tile, size_t blocks)
{
    Panel panel;
    panel.layout = layout;
    panel.tile = tile;
    panel.blocks = blocks;
    for (size_t block = 0; block < blocks; block++)
        atomic_init(&panel.maxima[block], 0);
    uint32_t threads = layout->panel_threads;
    qk_threads_run(threads, layout->by_columns ? columns_measure : run_measure, &panel);
    qk_threads_run(threads, layout->by_columns ? columns_round : run_round, &panel);
}

static Tile layout_tile(const Layout *layout, size_t first_block, size_t blocks)
{
    return (Tile){first_block * layout->inner, blocks * layout->inner, layout->outer,
                  layout->blocks * layout->inner};
}

static void panels_round(void *context, size_t part, size_t parts)
{
    const Layout *layout = context;
    Span panels = qk_threads_share(layout->panels, 1, part, parts);
    if (layout->by_columns || layout->panel_threads > 1) {
        for (size_t i = panels.start; i < panels.end; i++) {
            size_t first = i * layout->panel_blocks, left = layout->blocks - first;
            size_t blocks = left < layout->panel_blocks ? left : layout->panel_blocks;
            Tile tile = layout_tile(layout, first, blocks);
            if (layout->inner == 1 && layout->panel_threads == 1 && !tile_can_fold(tile))
                columns_round_apart(layout, tile);
            else
                panel_round(layout, tile, blocks);
        }
    } else if (panels.start < panels.end) {
        Tile first = layout_tile(layout, panels.start, 1);
        layout->target->tiles_round(layout->job, &first, panels.end - panels.start);
    }
}

/* Columns cost some work each, which short runs or many rows repay. */
static bool layout_suits_columns(const Layout *layout)
{
    return layout->blocks > 1 &&
           (layout->inner < 8 || (layout->inner <= PANEL_COLUMNS / 4 && layout->outer >= 32));
}

void qk_blocks_round(const Target *target, const Job *job, size_t blocks, size_t inner,
                     uint32_t threads)
{
    Layout layout = {.target = target, .job = job, .blocks = blocks};
    /* The runs of a lone block touch, and make one long run. */
    layout.inner = blocks == 1 ? job->count : inner;
    layout.outer = job->count / (blocks * layout.inner);
    layout.by_columns = layout_suits_columns(&layout);
    layout.panel_blocks = layout.by_columns ? PANEL_COLUMNS / layout.inner : 1;
    layout.panels = (blocks + layout.panel_blocks - 1) / layout.panel_blocks;

    uint32_t within_panel = qk_threads_worth(job->count / layout.panels, threads);
    layout.panel_threads = within_panel > layout.panels ? within_panel : 1;
    uint32_t across_panels = qk_threads_worth(job->count, threads);
    qk_threads_run(layout.panel_threads > 1 ? 1 : across_panels, panels_round, &layout);
}
