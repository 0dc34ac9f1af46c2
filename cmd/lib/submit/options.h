/* Handlers for the options that several dialects have, other than resources, times and paths. */
#pragma once

#include "cmd/lib/submit/submission.h"

/* These take no value. */
option_reader options_hold, options_interactive, options_exclusive, options_check;
option_reader options_command;

option_reader options_read_prefix, options_read_shell;
option_reader options_read_rerunnable, options_read_may_reserve; /* y or n. */
option_reader options_read_join;                                 /* oe, eo or n. */
option_reader options_read_mail_events, options_read_recipients;

/* Of `VALUE[@HOST],...`, the value that is for any host. */
const char *options_for_any_host(struct submission *submission, const char *list);
