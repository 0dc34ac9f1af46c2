/* Reading a listing of jobs, which the cluster sends in pages, in order of id. A filter may name
 * any number of jobs. */
#pragma once

#include "waka.pb-c.h"

#include <glib.h>
#include <stdbool.h>

struct cli;

/* The job, and what the visitor gets from its own `cli`, last only for that call. */
typedef bool job_visitor(struct cli *cli, const Waka__Job *job, void *data, GError **error);

/* Holds one page at a time. It stops early if the output can no longer be written. */
bool cli_visit_jobs(struct cli *cli, const Waka__ListJobs *filter, job_visitor *visit, void *data,
                    GError **error);

/* The same for whole pages. */
typedef void job_page_visitor(struct cli *cli, const Waka__JobPage *page, void *data);
bool cli_visit_job_pages(struct cli *cli, const Waka__ListJobs *filter, job_page_visitor *visit,
                         void *data, GError **error);

/* The same for a brief listing, which is several times faster. */
typedef void job_line_visitor(struct cli *cli, const Waka__JobLine *line, void *data);
bool cli_visit_job_lines(struct cli *cli, Waka__ListJobs filter, job_line_visitor *visit,
                         void *data, GError **error);

/* Of Waka__Job. It holds every page, so it is for a filter that allows few jobs. */
GPtrArray *cli_list_jobs(struct cli *cli, const Waka__ListJobs *filter, GError **error);
