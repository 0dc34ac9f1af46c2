/* `waka account` and `waka allocation`. Private to this folder. */
#pragma once

#include "cmd/lib/cli/cli.h"

command_runner account_list, account_show, account_add, account_set, account_remove;
command_runner allocation_list, allocation_show, allocation_grant, allocation_correct,
    allocation_refund;

/* shared.c */

/* `name` and `user` may be NULL. */
const Waka__Accounts *accounts_fetch(struct cli *cli, const char *name, const char *user,
                                     GError **error);

/* What was typed, for a request, in which text must be UTF-8. NULL gives "". */
char *accounts_text(struct cli *cli, const char *typed);

const char *accounts_hours(struct cli *cli, int64_t charge_ms);

/* Its totals as of now, and its grants; or null. */
json_t *accounts_allocation_json(struct cli *cli, const Waka__Allocation *allocation);

/* The totals in a sentence, and a table of the grants. */
void accounts_print_allocation(struct cli *cli, const Waka__Account *account);
