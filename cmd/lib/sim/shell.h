/* Runs a scenario's commands, and gives them its files, its users and its cluster. */
#pragma once

#include "cmd/lib/sim/play.h"

/* Runs a step's command, as often as it says, and checks what it printed. */
bool play_command(struct play *play, const struct step *step, GError **error);
