/* The table of commands on accounts and allocations. */
#include "cmd/lib/commands/native/accounts/accounts.h"

static const struct option_spec list_options[] = {
    {'u', "user", "USER", "only USER's accounts; another user's Unix groups are not known"}, {0}};

static const struct option_spec add_options[] = {
    {0, "add-member", "NAMES", "users, and groups as @GROUP"},
    {0, "force", NULL, "accept what looks like an accident, such as a limit of 0"},
    {0}};

static const struct option_spec set_options[] = {
    {0, "add-member", "NAMES", "users, and groups as @GROUP"},
    {0, "remove-member", "NAMES", "likewise"},
    {0, "close", NULL, "take and start no more jobs, in it or below it"},
    {0, "open", NULL, "undo that"},
    {0, "force", NULL, "accept what looks like an accident, such as a limit of 0"},
    {0}};

static const struct option_spec grant_options[] = {
    {0, "from", "TIME", "the first instant at which a job may start on it; by default at once"},
    {0, "until", "TIME", "the instant at which what is left expires; by default never"},
    {0, "note", "TEXT", "what it is for"},
    {0}};

static const struct option_spec correct_options[] = {
    {0, "amount", "AMOUNT", "not below what is used and set aside"},
    {0, "from", "TIME", "or none"},
    {0, "until", "TIME", "or none; now ends it"},
    {0, "note", "TEXT", "why, for the audit trail"},
    {0}};

static const struct option_spec refund_options[] = {{0, "note", "TEXT", "why, for the audit trail"},
                                                    {0}};

const struct command account_commands[] = {
    {.name = "waka account list",
     .summary = "List the accounts that you belong to or manage, as a tree",
     .details = "Administrators see them all.",
     .examples = "waka account list\nwaka account list --user ann --json",
     .options = list_options,
     .flags = COMMAND_JSON | COMMAND_STALE,
     .run = account_list},
    {.name = "waka account show",
     .operands = "ACCOUNT",
     .summary = "Show an account's members, settings and grants",
     .examples = "waka account show chem",
     .flags = COMMAND_JSON | COMMAND_STALE,
     .run = account_show},
    {.name = "waka account add",
     .operands = "ACCOUNT [ATTRIBUTE=VALUE...]",
     .summary = "Add an account, as a new version of the configuration",
     .details = "The attributes are those of ACCOUNTCFG. Once any account has members, every job\n"
                "needs an account that its owner belongs to.",
     .examples = "waka account add chem PARENT=science MANAGERS=ann --add-member ann,bob,@chemists",
     .options = add_options,
     .flags = COMMAND_JSON,
     .run = account_add},
    {.name = "waka account set",
     .operands = "ACCOUNT [ATTRIBUTE=VALUE...]",
     .summary = "Change an account or its members, as a new version of the configuration",
     .details =
         "An empty VALUE takes the attribute away. MEMBERULIST, MEMBERGLIST and MANAGERS also\n"
         "take += and -=. A manager may change the members of an account and of those below it.",
     .examples = "waka account set chem --add-member carol --remove-member bob\n"
                 "waka account set chem SHARES=2 MAXPROC= MANAGERS+=dan ENDDATE=2027-12-31",
     .options = set_options,
     .flags = COMMAND_JSON,
     .run = account_set},
    {.name = "waka account remove",
     .operands = "ACCOUNT",
     .summary = "Remove an account that has no jobs and none below it",
     .details = "Its allocation is kept, and binds an account that is later given the same name.",
     .examples = "waka account remove chem",
     .flags = COMMAND_JSON,
     .run = account_remove},
    {.name = "waka allocation list",
     .summary = "Show the balances of your accounts, in charge-hours",
     .details = "HELD is set aside for running jobs. FUTURE is in grants that have not begun.",
     .examples = "waka allocation list",
     .options = list_options,
     .flags = COMMAND_JSON | COMMAND_STALE,
     .run = allocation_list},
    {.name = "waka allocation show",
     .operands = "ACCOUNT",
     .summary = "Show an account's grants, in the order in which they are used",
     .examples = "waka allocation show chem",
     .flags = COMMAND_JSON | COMMAND_STALE,
     .run = allocation_show},
    {.name = "waka allocation grant",
     .operands = "ACCOUNT AMOUNT",
     .summary = "Give an account charge-hours",
     .details = "From its first grant on, a job in or below the account starts only if it can be "
                "paid for.",
     .examples = "waka allocation grant chem 100000 --from 2028-01-01 --until 2029-01-01",
     .options = grant_options,
     .flags = COMMAND_JSON,
     .run = allocation_grant},
    {.name = "waka allocation correct",
     .operands = "ACCOUNT GRANT",
     .summary = "Change the amount or the dates of a grant",
     .examples = "waka allocation correct chem 2 --amount 10000 --note 'one zero too many'",
     .options = correct_options,
     .flags = COMMAND_JSON,
     .run = allocation_correct},
    {.name = "waka allocation refund",
     .operands = "JOB|ACCOUNT [AMOUNT]",
     .summary = "Give back all that a job was charged, or an amount to an account",
     .details = "The accounts above it, which paid too, get the same back.",
     .examples =
         "waka allocation refund 42 --note 'file system outage'\nwaka allocation refund chem 250",
     .options = refund_options,
     .flags = COMMAND_JSON,
     .run = allocation_refund},
    {0},
};
