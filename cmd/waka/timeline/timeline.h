/* `waka timeline`. */
#pragma once

#include "cmd/waka/cli.h"
#include "cmd/waka/timeline/chart.h"

/* The cluster as it is now. */
struct outlook {
    struct chart *chart;
    uint64_t waiting_jobs;
    bool paused;
};

/* outlook.c */
bool outlook_fetch(struct cli *cli, struct outlook *outlook, GError **error);

/* What to draw in a terminal. NULL or 0 is the default. */
struct framing {
    int64_t duration_s;
    unsigned node_lines_max;
    const char *user;
};

/* terminal.c */
void chart_print_text(struct cli *cli, const struct chart *chart, struct framing framing);
