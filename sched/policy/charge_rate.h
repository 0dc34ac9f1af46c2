/* What a job costs for each second that it runs, by its class's or QOS's CHARGERATE.
 *
 * With `CHARGERATE=procs:1,gpus:8,gpus:h100:20`, 4 processors and one H100 cost 24 an hour, which
 * is a rate of 24,000 (sched/text/charges.h). A GPU of any other type costs 8. */
#pragma once

#include "sched/config/config.h"
#include "sched/model/model.h"

/* Of what it asks for: a resource of any type counts as the dearest that it could get. */
int64_t charge_rate_at_most(const struct config *config, const Waka__JobSpec *spec);

/* The same of one whose only unit is what it held, with the types that it had. */
int64_t charge_rate_as_held(const struct config *config, const Waka__JobSpec *spec);

/* A job that may share a node with no other can use all of its processors, and pays for them. These
 * are the ones beyond the `asked` that it has there. `node` may be NULL. */
int64_t charge_extra_procs(const struct config *config, const Waka__JobSpec *spec,
                           const struct node *node, int64_t asked);
int64_t charge_extra_procs_on(const struct model *model, const Waka__JobSpec *spec,
                              Waka__Share *const *shares, size_t share_count);
int64_t charge_rate_of_procs(const struct config *config, const Waka__JobSpec *spec, int64_t procs);

/* On these nodes. It is never more than charge_rate_at_most() and that of the extra processors. */
int64_t charge_rate_on(const struct model *model, const Waka__JobSpec *spec,
                       Waka__Share *const *shares, size_t share_count);

/* Whether all of them are among the OWNNODES of the job's account, or of one above it. */
bool charge_is_on_own_nodes(const struct config *config, const Waka__JobSpec *spec,
                            Waka__Share *const *shares, size_t share_count);

/* As charge_rate_on(), without the extra processors. */
int64_t charge_rate_of_shares(const struct config *config, const Waka__JobSpec *spec,
                              Waka__Share *const *shares, size_t share_count);
