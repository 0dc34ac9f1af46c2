/* The value of PMI-1's key PMI_process_mapping, which tells ranks who shares a node. */
#pragma once

#include "cmd/waka-step/mpi.h"

/* Blocks of (first node, nodes, ranks on each), which repeat until every rank has a node. Five
 * ranks placed as 2, 2 and 1 are `(vector,(0,2,2),(2,1,1))`. The caller frees it. */
char *process_mapping(const struct mpi_step *step);
