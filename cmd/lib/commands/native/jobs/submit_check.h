/* What `waka submit --check` prints: how a script and its options were read. */
#pragma once

#include "cmd/lib/submit/submission.h"

void submit_check_print(const struct submission *submission);
