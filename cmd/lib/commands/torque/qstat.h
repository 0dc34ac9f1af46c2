/* The parts of Torque's qstat. qstat.c chooses the jobs and prints the tables; the others are below
 * it. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* Visits the jobs of `CLASS[@SERVER]`, or of all classes. `users` is NULL or `USER[@HOST],...`,
 * where a host may be a pattern. Completed jobs are left out if there are `states` and C is not
 * among them. */
bool qstat_visit_class(struct cli *cli, const char *destination, const char *users,
                       const char *states, job_visitor *visit, void *data, GError **error);

/* qstat_full.c: all of a job's attributes, as -f, -x and -F json give them. */
void qstat_print_attributes(struct cli *cli, const Waka__Job *job, bool wrapped);
void qstat_print_xml(struct cli *cli, const Waka__Job *job);
json_t *qstat_job_object(struct cli *cli, const Waka__Job *job);
/* Its Hold_Types: of u, o and s, or else n. */
const char *qstat_hold_letters(struct cli *cli, const Waka__JobStatus *status);

/* qstat_json.c. `printed` counts the jobs that came before. */
void qstat_json_add(struct cli *cli, const Waka__Job *job, size_t printed);
/* A job that has left the listings. One that history lacks too is reported as unknown. */
bool qstat_json_add_past(struct cli *cli, uint64_t id, size_t *printed, GError **error);
void qstat_json_end(struct cli *cli, size_t printed);

/* qstat_classes.c: -Q, -q and -B. */
bool qstat_print_classes(struct cli *cli, const struct arguments *arguments, GError **error);
/* Fails if the cluster has no such class. */
bool qstat_check_class(struct cli *cli, const char *name, GError **error);

/* In the unit that -G or -M asks for, or else the largest that is exact. */
const char *qstat_size_text(struct cli *cli, const struct arguments *arguments, uint64_t size_mb);
