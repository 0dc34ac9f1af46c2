/* Runs a scenario: moves the virtual clock from step to step, and checks the expectations. */
#pragma once

#include "cmd/lib/sim/play.h"

struct play *play_scenario(struct cli *cli, const struct scenario *scenario, bool verbose,
                           struct recorder *recorder);
