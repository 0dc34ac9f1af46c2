/* The commands that check, rehearse and change the configuration. */
#pragma once

#include "cmd/lib/cli/cli.h"
#include "sched/config/parse.h"

/* A site's file and all that it includes, as read from this host. It lives in the command's arena.
 */
struct site_files {
    Waka__ApplyConfig request;
    struct config *config;
};

/* `-` is standard input. Only the main file's absence is a failure: all else is a diagnostic. */
bool site_files_read(struct cli *cli, const char *path, struct site_files *files, GError **error);

/* Puts --force and --if-version into `request`. */
bool read_conditions(struct cli *cli, const struct arguments *arguments,
                     Waka__ConfigRequest *request, GError **error);

/* The version in force, for 0. */
const Waka__ConfigVersion *ask_for_version(struct cli *cli, uint64_t number, GError **error);

#define FORCE_OPTION                                                                               \
    {                                                                                              \
        0, "force", NULL, "accept what looks like an accident, such as a limit of 0"               \
    }

extern const struct option_spec config_check_options[], config_apply_options[];

command_runner config_check, config_plan, config_apply, config_show, config_log, config_rollback,
    config_change, config_reload;

bool config_print_settings(struct cli *cli, bool with_defaults, GError **error);
