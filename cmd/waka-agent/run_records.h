/* What the spool keeps for the next agent, and for the day when the cluster is restored from older
 * records: a description of each run, and the latest incarnation that this node has obeyed. */
#pragma once

#include "cmd/waka-agent/launch.h"

/* Without a sync: a machine that loses the file has lost the run too. Of a run that began on
 * another node only the binding is kept. `now_s` is the cluster's time. */
bool inventory_add(const struct spool *spool, const Waka__RunOrder *order,
                   const struct launch_context *launch_context, int64_t now_s, GError **error);
/* A message to unref, or NULL. */
const Waka__HeldRun *inventory_read(const struct spool *spool, struct run_id run);
void inventory_suspend(const struct spool *spool, struct run_id run);
/* Also leaves the processors for its supervisor, which reads them when it is told to resume. */
void inventory_resume(const struct spool *spool, struct run_id run, const char *processors);

/* Every recorded run. One whose description is missing has only its id. */
Waka__Inventory *inventory_take(const struct spool *spool, struct arena *arena, GError **error);

/* 0 if none was saved. */
uint64_t incarnation_load(const struct spool *spool);
bool incarnation_save(const struct spool *spool, uint64_t incarnation, GError **error);

/* The terms of the node's lease: a message to unref, or NULL. */
const Waka__LeaseTerms *lease_terms_load(const struct spool *spool);
bool lease_terms_save(const struct spool *spool, const Waka__LeaseTerms *terms, GError **error);
