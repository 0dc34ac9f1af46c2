#include "cmd/lib/commands/admin/trust/issuing.h"

#include <poll.h>
#include <unistd.h>

#include "cmd/lib/commands/admin/cluster/folders.h"
#include "proto/base/idioms.h"
#include "proto/client.h"
#include "sched/rules/cluster/revocations.h"
#include "sched/text/units.h"

enum {
    CONNECT_MS = 1000,
    ANSWER_MS = 4000,
};

static bool listens(const char *address)
{
    g_autoptr(AddressList) found = address_resolve(address, NULL);
    bool connected = false;
    for (const struct addrinfo *each = found; each && !connected; each = each->ai_next) {
        struct pollfd socket = {socket_connect_tcp(each, NULL), POLLOUT};
        if (socket.fd < 0)
            continue;
        connected = poll(&socket, 1, CONNECT_MS) > 0 && socket_connected(socket.fd, NULL);
        close(socket.fd);
    }
    return connected;
}

/* From the first that listens, so that a cluster that has not been started costs no timeout. */
static char *find_servers(struct cli *cli, const char *directory, GError **error)
{
    g_autoptr(ReplicaSettings) settings = replica_settings_newest(cli, directory, error);
    if (!settings)
        return NULL;
    for (char **address = member_addresses(cli->arena, settings); *address; address++)
        if (listens(*address))
            return g_strjoinv(",", address);
    return fail_null(error, UNAVAILABLE, "no replica can be reached from here");
}

struct waka_client *issuing_connect(struct cli *cli, const struct authority *authority,
                                    const char *directory, GError **error)
{
    g_autofree char *servers = find_servers(cli, directory, error);
    if (!servers)
        return NULL;
    Waka__Token nobody = WAKA__TOKEN__INIT;
    nobody.expires_s = INT64_MAX; /* This host's clock may be far behind. */
    g_autofree char *token = authority_sign_token(authority, &nobody);
    const char *ca_path = arena_printf(cli->arena, "%s/ca.pem", directory);
    return waka_client_new(&(struct waka_client_options){servers, token, ca_path, ANSWER_MS},
                           error);
}

const Waka__Revocations *issuing_ask(struct cli *cli, const struct authority *authority,
                                     const char *directory, const Waka__Revocations *names,
                                     GError **error)
{
    g_autoptr(WakaClient) client = issuing_connect(cli, authority, directory, error);
    if (!client)
        return NULL;
    declare_request(request, trust, look_up, (Waka__Revocations *)names);
    g_autoptr(GError) cause = NULL;
    const Waka__Reply *reply = waka_call(client, &request, &cause);
    if (!reply && error_status(cause) == WAKA__STATUS__STATUS_UNSUPPORTED) {
        Waka__Revocations *none = arena_message(cli->arena, waka__revocations);
        none->format = 1;
        return none;
    }
    /* The quorum may be waiting for the very certificate that is being made. */
    request.stale = true;
    reply = arena_hold(cli->arena, reply ?: waka_call(client, &request, error));
    if (reply && reply->now_s)
        cli->moment.now_s = reply->now_s;
    return reply ? reply->trust->list : NULL;
}

const Waka__ClusterStatus *issuing_ask_status(struct cli *cli, const struct authority *authority,
                                              const char *directory, GError **error)
{
    g_autoptr(WakaClient) client = issuing_connect(cli, authority, directory, error);
    if (!client)
        return NULL;
    declare_request(request, cluster, status, NOTHING);
    const Waka__Reply *reply = arena_hold(cli->arena, waka_call(client, &request, error));
    return reply ? reply->cluster->status : NULL;
}

/* Where the codes come from. Both are NULL if there are none. */
struct source {
    const char *typed;
    const Waka__Revocations *found;
};

static bool find_source(struct cli *cli, const struct authority *authority,
                        const struct arguments *arguments, const Waka__Revocations *names,
                        struct source *source, GError **error)
{
    const char *typed = option_value(arguments, "after");
    *source = (struct source){0};
    if (typed) {
        source->typed = arena_keep(cli->arena, g_strstrip(g_ascii_strdown(typed, -1)), g_free);
        return (strlen(source->typed) == REVOCATION_CODE_DIGITS &&
                strspn(source->typed, "0123456789abcdef") == REVOCATION_CODE_DIGITS) ||
               fail_usage(error,
                          "--after: a code is %d hexadecimal digits, as `waka revocations` shows",
                          REVOCATION_CODE_DIGITS);
    }
    if (option_given(arguments, "offline"))
        return true;
    g_autoptr(GError) cause = NULL;
    source->found = issuing_ask(cli, authority, arguments->operands[0], names, &cause);
    if (!source->found)
        cli_warn(cli,
                 "the cluster was not asked about revocations (%s). If this name has been revoked, "
                 "do this again with --after and the code from `waka revocations`",
                 cause->message);
    return true;
}

/* Adds to `codes`, and drops the oldest if they do not all fit. */
static void add_codes(char codes[REVOCATION_CODES_MAX + 1], struct source source,
                      const Waka__Revocation *revocation)
{
    const char *added = source.typed ?: revocation ? revocation->codes : "";
    g_autofree char *all = g_strconcat(codes, strstr(codes, added) ? "" : added, NULL);
    g_strlcpy(codes, all + strlen(all) - MIN(strlen(all), REVOCATION_CODES_MAX),
              REVOCATION_CODES_MAX + 1);
}

bool issuing_prepare_certificates(struct cli *cli, const struct authority *authority,
                                  const struct arguments *arguments, struct identity *identities,
                                  size_t count, GError **error)
{
    Waka__Revocations names = WAKA__REVOCATIONS__INIT;
    for (size_t i = 0; i < count; i++)
        if (identities[i].role != ROLE_REPLICA)
            revocations_add(cli->arena, &names, REVOKED(HOST), identities[i].name);
    struct source source;
    if (!find_source(cli, authority, arguments, &names, &source, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        add_codes(identities[i].codes, source, identity_revocation(&identities[i], source.found));
        identities[i].issued_s = cli->moment.now_s;
    }
    return true;
}

Waka__Revocations *issuing_replicas_among(struct arena *arena, const Waka__Revocations *found)
{
    Waka__Revocations *replicas = arena_message(arena, waka__revocations);
    replicas->incarnation = found->incarnation;
    for (size_t i = 0; i < found->n_revocations; i++)
        if (found->revocations[i]->kind == REVOKED(REPLICA))
            arena_append(arena, replicas, revocations, found->revocations[i]);
    return replicas->n_revocations ? replicas : NULL;
}

bool issuing_prepare_token(struct cli *cli, const struct authority *authority,
                           const struct arguments *arguments, Waka__Token *claims, GError **error)
{
    Waka__Revocations names = WAKA__REVOCATIONS__INIT;
    revocations_add(cli->arena, &names, REVOKED(USER), claims->user);
    struct source source;
    if (!find_source(cli, authority, arguments, &names, &source, error))
        return false;
    claims->issued_s = cli->moment.now_s;
    claims->codes = arena_array(cli->arena, char, REVOCATION_CODES_MAX + 1);
    add_codes(claims->codes, source, revocation_find(source.found, REVOKED(USER), claims->user));
    claims->revoked_replicas =
        source.found ? issuing_replicas_among(cli->arena, source.found) : NULL;
    return true;
}

enum {
    DAY_S = 24 * 60 * 60,
    VALID_DAYS_MAX = 366,
};

bool issuing_read_validity(const struct arguments *arguments, int64_t *valid_s, GError **error)
{
    const char *text = option_value(arguments, "valid");
    *valid_s = DAY_S;
    if (text && !duration_parse(text, valid_s, error)) {
        g_prefix_error(error, "--valid: ");
        return as_usage_error(error);
    }
    return (*valid_s > 0 && *valid_s <= VALID_DAYS_MAX * DAY_S) ||
           fail_usage(error, "--valid: a token lasts from one second to %d days", VALID_DAYS_MAX);
}
