/* The key `device_files` of agent.conf, as in `gpus=/dev/nvidia[0-3], fpga=/dev/a, /dev/b`. */
#pragma once

#include "cmd/lib/daemon/settings.h"

/* Sets `devices` from the key's words, which it changes. A resource must have a file for each unit
 * that `gres` gives it, or none. */
bool device_files_read(GStrv words, struct agent_settings *settings, GError **error);
