/* Reads the answer to a query about history, a page at a time. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* Has the query reach up to the present again. */
bool query_reach_present(struct cli *cli, Waka__HistoryQuery *query, GError **error);

/* Shows each page of `query`, which is `request`'s, to `visit`, and leaves the query after the
 * last. Both the page and what `visit` gets from its own `cli` last only for that call. */
typedef void page_visitor(struct cli *cli, const Waka__HistoryPage *page, void *data);
bool query_pages(struct cli *cli, const Waka__HistoryRequest *request, Waka__HistoryQuery *query,
                 page_visitor *visit, void *data, GError **error);

/* The same for any number of jobs, of uint64_t, which go into the query a part at a time. */
bool query_pages_of_jobs(struct cli *cli, const Waka__HistoryRequest *request,
                         Waka__HistoryQuery *query, const GArray *ids, page_visitor *visit,
                         void *data, GError **error);
