/* The commands that replace certificates, and take them and tokens back. */
#pragma once

#include "cmd/lib/cli/cli.h"
#include "proto/auth/authority.h"

/* The folders that are named after DIR, or else all those in it. They belong to the arena. */
struct host_folders {
    size_t count;
    const char **paths;
    struct identity *identities;
};

bool host_folders_read(struct cli *cli, const struct authority *authority,
                       const struct arguments *arguments, struct host_folders *folders,
                       GError **error);
bool host_folders_issue(const struct authority *authority, const struct host_folders *folders,
                        int days, GError **error);

command_runner run_rotate_begin, run_rotate_reissue, run_rotate_finish, run_renew, run_revoke,
    run_revocations;
