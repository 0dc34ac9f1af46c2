/* The metrics of nodes, processors, GPUs and licences. */
#pragma once

#include "cmd/wakad/http/exposition.h"
#include "sched/model/model.h"

void resource_metrics_expose(const struct model *model, struct exposition *out);
