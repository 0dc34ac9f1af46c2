/* The limits of an association or a QOS. Where two of Slurm's are one of Waka's, the lower stands.
 */
#pragma once

#include "cmd/lib/commands/admin/import/writer.h"

struct slurm_limits {
    struct import_writer *writer;
    const char *user; /* Whose they are within an account; otherwise NULL. */
    bool is_of_class;
    GTree *amounts; /* By attribute, such as `MAXPROC[USER]`. */
    /* The amounts of limits that these replace in Slurm, or NULL. Here both bind. */
    GTree *replaced;
};

struct slurm_limits slurm_limits_begin(struct import_writer *writer, const char *user);

/* Takes those on all of the object's jobs together, and on each user's; and those on one job. */
void slurm_limits_add_totals(struct slurm_limits *limits, const struct foreign_object *object);
void slurm_limits_add_per_job(struct slurm_limits *limits, const struct foreign_object *object);

/* Adds those of the object's limits that have one of `names`, and neither takes nor reports any. */
void slurm_limits_note(struct slurm_limits *limits, const struct foreign_object *object,
                       const char *names);

/* Each as ` ATTRIBUTE=VALUE`. */
void slurm_limits_write(const struct slurm_limits *limits);
