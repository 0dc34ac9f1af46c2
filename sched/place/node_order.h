/* The order in which a job takes nodes.
 *
 * First by its affinity to the reservations on them: positive, neutral, unreserved, negative.
 * Within each of those, nodes that are booked for later come first, since a job that fits in the
 * gap costs the others least. Within each of those, the map's strategy decides. */
#pragma once

#include "sched/place/availability.h"
#include "sched/place/select_strategy.h"

/* Until the visitor wants no more. */
void node_order_walk(const struct fit_query *query, const struct nodeset *nodes,
                     node_visitor *visit, void *data);
