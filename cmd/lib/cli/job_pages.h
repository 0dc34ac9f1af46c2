/* Reading a listing of jobs, which the cluster sends in pages, in order of id. */
#pragma once

#include "waka.pb-c.h"

#include <glib.h>
#include <stdbool.h>

struct cli;

struct job_pages {
    bool done;
    /* Private. */
    Waka__ListJobs rest;
};

/* The filter may name any number of jobs. */
struct job_pages job_pages_begin(struct cli *cli, const Waka__ListJobs *filter);
const Waka__JobPage *job_pages_next(struct cli *cli, struct job_pages *pages, GError **error);

/* The job, and what the visitor gets from its own `cli`, last only for that call. */
typedef bool job_visitor(struct cli *cli, const Waka__Job *job, void *data, GError **error);

/* Holds one page at a time. It stops early if the output can no longer be written. */
bool cli_visit_jobs(struct cli *cli, const Waka__ListJobs *filter, job_visitor *visit, void *data,
                    GError **error);

/* Of Waka__Job. It holds every page, so it is for a filter that allows few jobs. */
GPtrArray *cli_list_jobs(struct cli *cli, const Waka__ListJobs *filter, GError **error);
