/* The text of a join token, and the sealed folders that it opens.
 * sched/rules/cluster/invitations.h has the whole exchange. */
#pragma once

#include "proto/error.h"
#include "token.pb-c.h"

enum {
    JOIN_SECRET_BYTES = 32
};

/* To be freed. */
char *join_token_format(const Waka__JoinToken *token);

/* A message to unref. Blanks and line ends in the text do not count. */
const Waka__JoinToken *join_token_parse(const char *text, GError **error);

void join_secret_make(uint8_t secret[JOIN_SECRET_BYTES]);

/* With AES-256-GCM, for that host alone. */
GBytes *host_folder_seal(const Waka__HostFolder *folder, const char *host,
                         const uint8_t secret[JOIN_SECRET_BYTES]);

/* A message to unref. */
const Waka__HostFolder *host_folder_open(const Waka__Invitation *invitation,
                                         const uint8_t secret[JOIN_SECRET_BYTES], GError **error);
