/* From an order to what its supervisor is told: the names of the output files, the PBS_*
 * variables and the node file. */
#pragma once

#include <glib.h>

#include "node.pb-c.h"

/* The fields of supervisor/contract.h. `file_stem` is the absolute path of the run's files in the
 * spool, without a suffix. */
GByteArray *launch_describe(const Waka__RunOrder *order, const char *cluster_name,
                            const char *file_stem);
