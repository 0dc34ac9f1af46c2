/* The text of PBS_NODEFILE, from which MPI launchers learn where to start their processes. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "node.pb-c.h"

/* The name of a node for each of the job's processes there: by default, for each processor. */
GString *node_file_text(const Waka__RunOrder *order);

/* Whether some node has just one line there. */
bool node_file_names_a_node_once(const Waka__RunOrder *order);
