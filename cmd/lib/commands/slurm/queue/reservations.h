/* Reservations in Slurm's words, for scontrol and `sinfo -T`. */
#pragma once

#include "cmd/lib/commands/slurm/queue/scontrol.h"

scontrol_runner reservations_show, reservations_create, reservations_delete;

bool reservations_print_table(struct cli *cli, const struct slurm_calendar *calendar,
                              GError **error);
