/* The commands about the past, and what they share. Private to this folder. */
#pragma once

#include "cmd/lib/commands/native/history/pages.h"

bool run_history(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_report(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_usage(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_events(struct cli *cli, const struct arguments *arguments, GError **error);
bool run_audit(struct cli *cli, const struct arguments *arguments, GError **error);

/* Fills a query from the options, up to the cluster's present. Without --since it looks back
 * `default_span_s`, or if that is 0, as far as history goes. */
bool query_prepare(struct cli *cli, const struct arguments *arguments, int64_t default_span_s,
                   Waka__HistoryQuery *query, GError **error);

const char *time_text(struct cli *cli, int64_t time_s);
