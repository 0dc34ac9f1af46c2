/* `waka sim --html`: simulations side by side, in one file that needs nothing else. */
#pragma once

#include "cmd/lib/cli/cli.h"
#include "cmd/lib/sim/chart_recorder.h"

enum {
    REPORT_PANELS_MAX = 2
};

struct panel {
    const char *title;
    struct recorder *recorder;
    json_t *figures; /* An object of numbers, whose keys report.js knows. */
};

/* Hands `figures` to the command's arena. */
json_t *figures_keep(struct cli *cli, json_t *figures);

bool report_write(const char *path, const struct panel *panels, unsigned count, GError **error);
