/* What the authority asks the cluster before it issues a certificate or token: the codes that show
 * it to be newer than a revocation (proto/auth/revocation.h). */
#pragma once

#include "cmd/lib/cli/cli.h"
#include "proto/auth/authority.h"

/* Rows for the options of each command that issues something. */
#define ISSUING_OPTIONS                                                                            \
    {0, "after", "CODE", "do not ask the cluster: it follows the revocation with this code"},      \
    {                                                                                              \
        0, "offline", NULL, "do not ask the cluster: it follows no new revocation"                 \
    }

/* Asks the replicas that the folders in `directory` list for the revocations of these names, and
 * those of all replicas. A cluster that runs Waka 0.1.0 gives an empty list, with format 1.
 * From then on the command's time is the cluster's. */
const Waka__Revocations *issuing_ask(struct cli *cli, const struct authority *authority,
                                     const char *directory, const Waka__Revocations *names,
                                     GError **error);

/* Asks the same replicas for the cluster's status, with what a rotation needs to know. */
const Waka__ClusterStatus *issuing_ask_status(struct cli *cli, const struct authority *authority,
                                              const char *directory, GError **error);

/* The next two follow the options, and only warn if the cluster does not answer: what they issue
 * is then refused if its name has been revoked. They fail on bad usage. DIR is the first operand.
 */
bool issuing_prepare_certificates(struct cli *cli, const struct authority *authority,
                                  const struct arguments *arguments, struct identity *identities,
                                  size_t count, GError **error);
bool issuing_prepare_token(struct cli *cli, const struct authority *authority,
                           const struct arguments *arguments, Waka__Token *claims, GError **error);

/* A client of the same replicas, which speaks as the authority. */
struct waka_client *issuing_connect(struct cli *cli, const struct authority *authority,
                                    const char *directory, GError **error);

/* For a token's claims, from what issuing_ask() found. NULL if there are none. */
Waka__Revocations *issuing_replicas_among(struct arena *arena, const Waka__Revocations *found);

/* The option --valid, of a token. It fails with bad usage. */
bool issuing_read_validity(const struct arguments *arguments, int64_t *valid_s, GError **error);
