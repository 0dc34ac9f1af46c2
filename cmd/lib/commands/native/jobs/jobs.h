/* The functions that run the commands for jobs, under Waka's names and the other dialects'. */
#pragma once

#include "cmd/lib/cli/cli.h"

command_runner run_submit, run_jobs, run_script, run_cancel, run_hold, run_release, run_wait;
command_runner run_alter, run_rerun, run_rerun_any, run_signal, run_logs, run_top;
