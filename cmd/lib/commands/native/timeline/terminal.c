/* A chart as lines of characters. Where there are more nodes than lines, neighbours share one. */
#include <math.h>

#include "cmd/lib/commands/native/timeline/timeline.h"
#include "proto/base/loops.h"

enum {
    COLUMNS_DEFAULT = 100,
    CELLS_MIN = 24,
    CELLS_MAX = 180,
    CELLS_PER_TICK = 12,
    LABEL_WIDTH_MAX = 24,
    IDS_WIDTH = 20,
    NODE_LINES_DEFAULT = 32,
    DAY_S = 24 * 3600,
    FITTED_S_MAX = 7 * DAY_S,
};

struct chart_line {
    const struct row *first, *last;
    double capacity;
    double taken[CELLS_MAX][BAR_KINDS]; /* Averaged over the cell's time. */
    GString *ids;
    const char *last_id;
};

struct drawing {
    struct cli *cli;
    const struct chart *chart;
    struct chart_line *lines;
    unsigned line_count;
    unsigned *line_of_row;
    int label_width;
    unsigned cells;
    int64_t start_s, cell_s;
};

static const char *label_of(const struct drawing *drawing, const struct chart_line *line)
{
    struct arena *arena = drawing->cli->arena;
    if (line->first->is_pool)
        return arena_printf(arena, "%s (%u)", line->first->name, line->first->capacity);
    if (line->first == line->last)
        return line->first->name;
    return arena_printf(arena, "%s..%s", line->first->name, line->last->name);
}

/* Pools come first among the rows, and each has a line to itself. */
static void lay_out_lines(struct drawing *drawing, unsigned node_lines_max)
{
    struct arena *arena = drawing->cli->arena;
    const GArray *rows = drawing->chart->rows;
    unsigned pools = 0;
    while (pools < rows->len && g_array_index(rows, struct row, pools).is_pool)
        pools++;
    unsigned nodes_per_line = (rows->len - pools + node_lines_max - 1) / node_lines_max;
    drawing->lines = arena_array(arena, struct chart_line, MIN(pools + node_lines_max, rows->len));
    drawing->line_of_row = arena_array(arena, unsigned, rows->len);
    for (unsigned i = 0; i < rows->len; i++) {
        drawing->line_of_row[i] = i < pools ? i : pools + (i - pools) / nodes_per_line;
        drawing->line_count = drawing->line_of_row[i] + 1;
        struct chart_line *line = &drawing->lines[drawing->line_of_row[i]];
        line->last = &g_array_index(rows, struct row, i);
        line->first = line->first ?: line->last;
        line->capacity += line->last->capacity;
    }
    for (struct chart_line *line = drawing->lines; line < drawing->lines + drawing->line_count;
         line++) {
        int width = (int)strlen(label_of(drawing, line));
        drawing->label_width = CLAMP(width, drawing->label_width, LABEL_WIDTH_MAX);
        line->ids = g_string_new(NULL);
    }
}

/* Until the last job ends, so that they all show; with no job, a day. */
static int64_t fitted_duration_s(const struct chart *chart, int64_t now_s)
{
    int64_t end_s = 0;
    for_each_pointer (const struct bar, bar, chart->bars)
        if (bar->kind == BAR_RUNNING || bar->kind == BAR_PLANNED)
            end_s = MAX(end_s, bar->span.end_s);
    return end_s ? MIN(end_s - now_s, FITTED_S_MAX) : DAY_S;
}

static void lay_out_cells(struct drawing *drawing, int64_t duration_s)
{
    static const int64_t round_s[] = {5,   10,   30,   60,   120,   300,   600,
                                      900, 1800, 3600, 7200, 14400, 21600, 43200};
    int room = (int)(drawing->cli->columns ?: COLUMNS_DEFAULT) - drawing->label_width - IDS_WIDTH;
    drawing->cells = CLAMP(room - 8, CELLS_MIN, CELLS_MAX);
    int64_t least_s = (duration_s + drawing->cells - 1) / drawing->cells;
    drawing->cell_s = (least_s + DAY_S - 1) / DAY_S * DAY_S;
    for (size_t i = G_N_ELEMENTS(round_s); i-- > 0 && round_s[i] >= least_s;)
        drawing->cell_s = round_s[i];
    drawing->start_s = drawing->cli->moment.now_s;
}

/* Many nodes have too many running jobs to name. */
static void name_on_line(struct chart_line *line, const struct bar *bar)
{
    if (line->first != line->last && bar->kind == BAR_RUNNING)
        return;
    /* Equal ids are the same pointer. */
    if (line->last_id == bar->id || bar->kind > BAR_RESERVATION ||
        g_str_has_suffix(line->ids->str, "..."))
        return;
    line->last_id = bar->id;
    bool fits = line->ids->len + strlen(bar->id) < IDS_WIDTH || !line->ids->len;
    g_string_append_printf(line->ids, " %s", fits ? bar->id : "...");
}

static void take_from_line(struct drawing *drawing, struct chart_line *line, const struct bar *bar,
                           double amount)
{
    for (unsigned cell = 0; cell < drawing->cells; cell++) {
        int64_t start_s = drawing->start_s + cell * drawing->cell_s;
        int64_t overlap_s =
            span_overlap_s(bar->span, (struct span){start_s, start_s + drawing->cell_s});
        if (overlap_s > 0) {
            line->taken[cell][bar->kind] += amount * (double)overlap_s / (double)drawing->cell_s;
            name_on_line(line, bar);
        }
    }
}

static void draw_bar(struct drawing *drawing, const struct bar *bar)
{
    for_each_item (const struct strip, strip, bar->strips) {
        unsigned end = strip->first_row + strip->rows;
        for (unsigned row = strip->first_row, next = row; row < end; row = next) {
            while (next < end && drawing->line_of_row[next] == drawing->line_of_row[row])
                next++;
            take_from_line(drawing, &drawing->lines[drawing->line_of_row[row]], bar,
                           (double)strip->amount * (next - row));
        }
    }
}

static char glyph_of(const double *taken, double capacity)
{
    double jobs = taken[BAR_RUNNING] + taken[BAR_PLANNED];
    double out = taken[BAR_DOWN] + taken[BAR_OFFLINE];
    long tenths = jobs > 0 ? lround(10 * jobs / MAX(capacity, jobs)) : 0;
    if (jobs > 0 && taken[BAR_RUNNING] >= taken[BAR_PLANNED])
        return "1123456789#"[tenths];
    if (jobs > 0)
        return tenths == 10 ? 'P' : 'p';
    if (out > capacity / 2)
        return 'x';
    return taken[BAR_RESERVATION] > 0 ? '=' : '.';
}

static void print_axis(const struct drawing *drawing)
{
    struct cli *cli = drawing->cli;
    int64_t tick_s = drawing->cell_s * CELLS_PER_TICK;
    const char *format = tick_s >= DAY_S ? "%b %d" : tick_s > 7200 ? "%a %H:%M" : "%H:%M";
    cli_print(cli, "%*s |%-*s", drawing->label_width, "", CELLS_PER_TICK - 1, "now");
    for (unsigned tick = 1; (tick + 1) * CELLS_PER_TICK <= drawing->cells + 2; tick++) {
        g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(drawing->start_s + tick * tick_s);
        g_autoptr(GDateTime) local = utc ? g_date_time_to_timezone(utc, cli->moment.zone) : NULL;
        if (!local)
            break;
        g_autofree char *text = g_date_time_format(local, format);
        cli_print(cli, "|%-*s", CELLS_PER_TICK - 1, text);
    }
    cli_print(cli, "\n");
}

static void print_line(const struct drawing *drawing, struct chart_line *line)
{
    char glyphs[CELLS_MAX + 1] = "";
    for (unsigned cell = 0; cell < drawing->cells; cell++)
        glyphs[cell] = glyph_of(line->taken[cell], line->capacity);
    g_autofree char *ids = g_string_free(line->ids, FALSE);
    cli_print(drawing->cli, "%-*.*s %s%s\n", drawing->label_width, drawing->label_width,
              label_of(drawing, line), glyphs, ids);
}

void chart_print_text(struct cli *cli, const struct chart *chart, struct framing framing)
{
    struct drawing drawing = {cli, chart};
    lay_out_lines(&drawing, framing.node_lines_max ?: NODE_LINES_DEFAULT);
    lay_out_cells(&drawing, framing.duration_s ?: fitted_duration_s(chart, cli->moment.now_s));
    for_each_pointer (const struct bar, bar, chart->bars)
        if (!framing.user || !bar->user || g_str_equal(framing.user, bar->user))
            draw_bar(&drawing, bar);
    print_axis(&drawing);
    for (unsigned i = 0; i < drawing.line_count; i++)
        print_line(&drawing, &drawing.lines[i]);
    cli_print(cli, "\n# running, or 1-9 tenths   P planned, or p partly   = reserved   x out   "
                   ". free\n");
}
