/* Handlers for the nodes that a job may use, and those that it must not. Each takes names and
 * ranges with any of `,:+|` between, and replaces the list that the job had. */
#pragma once

#include "cmd/lib/submit/submission.h"

option_reader host_options_allow, host_options_exclude;
