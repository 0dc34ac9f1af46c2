/* The fields of sacct and sstat. Those that Waka does not measure are there, and empty. */
#pragma once

#include "cmd/lib/commands/slurm/accounting/field_table.h"
#include "cmd/lib/commands/slurm/accounting/records.h"
#include "cmd/lib/commands/slurm/text/sizes.h"
#include "cmd/lib/commands/slurm/text/times.h"

/* What is the same for all rows. */
struct sacct_display {
    struct slurm_calendar calendar;
    const char *cluster;
    char unit;               /* Of --units, or 0. */
    bool keeps_units;        /* --noconvert */
    GHashTable *uids, *gids; /* As text, by name, once they have been looked up. */
};

/* Call before the first request, and set `cluster` after it. */
struct sacct_display sacct_display_new(struct cli *cli);

struct sacct_row {
    const struct sacct_display *display;
    const struct sacct_record *record;
    const Waka__StepRecord *step; /* NULL in the job's own row. */
    int64_t started_s, ended_s;   /* 0 if that is not known. */
    int64_t elapsed_s;
};

struct sacct_row sacct_row_of(const struct sacct_display *display,
                              const struct sacct_record *record, const Waka__StepRecord *step);

/* Their rows are struct sacct_row. */
extern const struct table_field sacct_fields[];

/* What it was given; or what it asks for, if it has not started. */
struct slurm_tres record_tres(struct arena *arena, const struct sacct_record *record);
