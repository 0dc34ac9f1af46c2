/* The fields of sacctmgr. Those that Waka has no setting for are there, and empty. */
#pragma once

#include "cmd/lib/commands/slurm/accounting/field_table.h"

struct association_row {
    const char *cluster;
    const Waka__Association *association;
    bool is_qos;
    bool is_indented; /* By its depth. */
};

/* Their rows are struct association_row. */
extern const struct table_field association_fields[];
