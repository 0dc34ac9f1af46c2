/* The socket in the spool through which the agent hands streams to a run. */
#pragma once

#include "cmd/waka-supervisor/protocol.h"

/* In the current directory. Both return a descriptor, or -1. */
int task_socket_open(const char *run_name);
int task_socket_take_stream(int task_socket_fd, enum stream_purpose *purpose);
