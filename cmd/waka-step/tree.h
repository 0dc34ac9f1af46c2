/* The process of one step on one node: a vertex of the step's tree. */
#pragma once

#include "proto/net/buffered_socket.h"
#include "step.pb-c.h"

/* In a new child of the server. `above` leads to the client, or to the node that has launched this
 * one, and can be resumed if it `is_relayed` by the agent; `server_fd` is as in
 * cmd/waka-supervisor/step_orders.h. */
_Noreturn void tree_run(const Waka__StepSetup *setup, const Waka__StepLaunch *launch,
                        struct buffered_socket above, bool is_relayed, int server_fd,
                        pid_t supervisor);
