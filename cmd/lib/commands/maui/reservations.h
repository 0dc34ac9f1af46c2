/* The commands of Maui and Moab that show reservations. */
#pragma once

#include "cmd/lib/commands/native/reservations/reservations.h"

command_runner run_showres, run_diagnose_reservations, run_diagnose_standing;
