/* Simulated agents. They speak to the real node rules, and obey every order at once. */
#pragma once

#include "cmd/lib/sim/cluster.h"
#include "cmd/lib/sim/job_log.h"

/* With a NULL `claim`, each node reports what it did before. */
bool agents_connect(struct sim_cluster *cluster, char *const *hosts, const Waka__Register *claim,
                    GError **error);
bool agents_go_silent(struct sim_cluster *cluster, char *const *hosts, GError **error);

/* When the next run ends or node is back, or NEVER_S. */
int64_t agents_due_s(const struct sim_cluster *cluster, const struct job_log *job_log);

/* Reports every run that has ended by now, and every node that has booted or has new hooks. */
bool agents_report(struct sim_cluster *cluster, const struct job_log *job_log, GError **error);

/* Restores the last backup, and has each agent tell what it has run since and is running. */
bool agents_outlive_restore(struct sim_cluster *cluster, GError **error);
