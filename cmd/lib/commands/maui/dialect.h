/* Moab's dialect: msub and `#MSUB` lines. It has Torque's options, and a few of its own. */
#pragma once

#include "cmd/lib/submit/dialect.h"

extern const struct dialect moab_dialect;
extern const struct job_variables moab_variables;
