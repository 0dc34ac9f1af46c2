/* `waka timeline`. */
#pragma once

#include "cmd/lib/chart/chart.h"
#include "cmd/lib/cli/cli.h"

/* The cluster as it is now. */
struct live_chart {
    struct chart *chart;
    uint64_t waiting_jobs;
    bool paused;
};

/* live_chart.c */
bool live_chart_fetch(struct cli *cli, struct live_chart *live_chart, GError **error);

/* What to draw in a terminal. NULL or 0 is the default. */
struct framing {
    int64_t duration_s;
    unsigned node_lines_max;
    const char *user;
};

/* terminal.c */
void chart_print_text(struct cli *cli, const struct chart *chart, struct framing framing);
