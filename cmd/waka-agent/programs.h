/* Finds the site's programs on this node. The configuration's come before those in agent.conf.
 *
 * They run as the agent's user, mostly root, and whoever may change the configuration need not be
 * root here. So a program that the configuration names must lie in one of the `hook_folders` of
 * agent.conf, and nobody but root and the agent's user may be able to replace it. */
#pragma once

#include "cmd/lib/daemon/settings.h"
#include "maintenance.pb-c.h"

enum site_hook {
    HOOK_PROLOGUE,
    HOOK_EPILOGUE,
    HOOK_HEALTH_CHECK,
    HOOK_REBOOT,
};

struct programs {
    const struct agent_settings *settings;
    const Waka__NodePrograms *configured; /* Or NULL. */
};

/* The program's path and its arguments, to free; empty if there is to be none. */
GStrv programs_find(const struct programs *programs, enum site_hook hook, GError **error);

/* Fails for a script that exec would refuse because of its first line. */
bool programs_check_interpreter(const char *path, GError **error);

uint64_t programs_health_interval_s(const struct programs *programs);
