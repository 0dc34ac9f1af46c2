/* The programs that the configuration has a node run: its prologue, epilogue, health check and
 * reboot program. */
#pragma once

#include "sched/config/config.h"
#include "sched/config/table.h"

/* A program's name and its arguments. It fills a `const char *const *`. */
extern const struct value_type command_type;

/* Borrows from `settings`. Its id is 0 if they name nothing. */
Waka__NodePrograms node_programs_of(const struct node_settings *settings);

/* Once all lines are read: remarks on the settings of power saving if they can have no effect. */
void power_settings_check(struct config *config);
