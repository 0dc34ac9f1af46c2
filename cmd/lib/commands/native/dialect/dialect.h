/* Waka's own dialect: `waka submit` of a script with no directives, or of a command. */
#pragma once

#include "cmd/lib/submit/dialect.h"

extern const struct dialect native_dialect;
