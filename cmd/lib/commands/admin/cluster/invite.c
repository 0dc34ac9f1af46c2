/* `waka invite`: makes hosts' folders as `waka certify` does, and leaves them sealed with the
 * cluster. sched/rules/cluster/invitations.h has the whole exchange. */
#include "cmd/lib/commands/admin/cluster/commands.h"
#include "cmd/lib/commands/admin/cluster/folders.h"
#include "cmd/lib/commands/admin/cluster/hosts.h"
#include "cmd/lib/commands/admin/trust/issuing.h"
#include "proto/auth/join_token.h"
#include "proto/auth/token.h"
#include "proto/client.h"
#include "sched/rules/cluster/invitations.h"
#include "sched/text/dates.h"

struct invitation_run {
    const char *directory;
    const struct authority *authority;
    const struct replica_settings *cluster;
    struct waka_client *client;
    const Waka__Token *claims;
    uint8_t secret[JOIN_SECRET_BYTES];
};

static char *read_text(struct cli *cli, const char *folder, const char *name, GError **error)
{
    char *text = NULL;
    const char *path = arena_printf(cli->arena, "%s/%s", folder, name);
    if (!g_file_get_contents(path, &text, NULL, error))
        return NULL;
    arena_keep(cli->arena, text, g_free);
    return g_utf8_validate(text, -1, NULL) || fail(error, INVALID, "%s is not UTF-8", path) ? text
                                                                                            : NULL;
}

/* A host that has a folder keeps its role, its rights and its settings. */
static bool recall_hosts(struct cli *cli, const struct invitation_run *run, GArray *hosts,
                         GError **error)
{
    for (unsigned i = 0; i < hosts->len; i++) {
        struct identity *host = &g_array_index(hosts, struct identity, i), known;
        const char *folder = agent_folder(cli->arena, run->directory, host->name);
        if (!g_file_test(folder, G_FILE_TEST_EXISTS))
            continue;
        if (!authority_recognise(run->authority, folder, &known, error))
            return false;
        if (known.role != host->role)
            return fail(error, WRONG_STATE, "%s is for a host of another kind; remove it first",
                        folder);
        known.vouches |= host->vouches;
        *host = known;
    }
    return true;
}

static bool add_invitation(struct cli *cli, const struct invitation_run *run,
                           const struct identity *host, Waka__Invitations *batch, GError **error)
{
    const char *folder = agent_folder(cli->arena, run->directory, host->name);
    Waka__HostFolder files = WAKA__HOST_FOLDER__INIT;
    files.is_login = host->role == ROLE_LOGIN;
    if (!(g_file_test(folder, G_FILE_TEST_EXISTS)
              ? authority_issue(run->authority, host, folder, error)
              : hosts_write_folder(cli, run->authority, run->directory, run->cluster, host,
                                   error)) ||
        !(files.key = read_text(cli, folder, "key.pem", error)) ||
        !(files.certificate = read_text(cli, folder, "cert.pem", error)) ||
        !(files.settings = read_text(cli, folder, "agent.conf", error)))
        return false;
    Waka__Invitation *invitation = arena_add(cli->arena, batch, hosts);
    invitation->host = (char *)host->name;
    invitation->sealed =
        binary_of_bytes(arena_keep(cli->arena, host_folder_seal(&files, host->name, run->secret),
                                   (GDestroyNotify)g_bytes_unref));
    return true;
}

static bool send_invitations(struct cli *cli, const struct invitation_run *run, const GArray *hosts,
                             GError **error)
{
    for (unsigned next = 0; next < hosts->len;) {
        cli_scoped(for_batch, cli);
        Waka__Invitations batch = WAKA__INVITATIONS__INIT;
        batch.token_id = run->claims->id;
        batch.expires_s = run->claims->expires_s;
        for (; next < hosts->len && batch.n_hosts < INVITATIONS_PER_REQUEST_MAX; next++)
            if (!add_invitation(for_batch, run, &g_array_index(hosts, struct identity, next),
                                &batch, error))
                return false;
        declare_request(request, trust, invite, &batch);
        scoped_message const Waka__Reply *reply = waka_call(run->client, &request, error);
        if (!reply)
            return false;
    }
    return true;
}

static bool print_token(struct cli *cli, const struct invitation_run *run, char *signed_text,
                        unsigned host_count, GError **error)
{
    Waka__JoinToken token = WAKA__JOIN_TOKEN__INIT;
    token.token = signed_text;
    token.secret = (ProtobufCBinaryData){JOIN_SECRET_BYTES, (uint8_t *)run->secret};
    token.replicas =
        arena_keep(cli->arena, g_strjoinv(",", member_addresses(cli->arena, run->cluster)), g_free);
    if (!(token.authorities = read_text(cli, run->directory, "ca.pem", error)))
        return false;
    g_autofree char *text = join_token_format(&token);
    if (cli->json) {
        cli_print_json(cli,
                       json_pack("{ss ss si sI}", "token", text, "id", run->claims->id, "hosts",
                                 host_count, "expires_s", (json_int_t)run->claims->expires_s));
        return true;
    }
    g_autofree char *date = date_format(run->claims->expires_s, cli->moment.zone);
    cli_print(cli, "%s\n", text);
    fprintf(cli->err,
            "Until %s, each of the %u hosts can run `waka join` once with this token. Keep it "
            "secret.\nTo take it back: waka revoke --token %s\n",
            date, host_count, run->claims->id);
    return true;
}

/* Before anything is written. It also sets the command's time to the cluster's. */
static bool prepare_claims(struct cli *cli, const struct invitation_run *run, int64_t valid_s,
                           Waka__Token *claims, GError **error)
{
    const Waka__Revocations *found = issuing_ask(
        cli, run->authority, run->directory, &(Waka__Revocations)WAKA__REVOCATIONS__INIT, error);
    if (!found)
        return false;
    claims->joins = true;
    claims->user = "(joining)";
    claims->issued_s = cli->moment.now_s;
    claims->expires_s = claims->issued_s + valid_s;
    claims->revoked_replicas = issuing_replicas_among(cli->arena, found);
    return found->format >= 2 ||
           fail(error, UNSUPPORTED,
                "a join token needs format 2: run `waka cluster finalize` first");
}

bool run_invite(struct cli *cli, const struct arguments *arguments, GError **error)
{
    int64_t valid_s;
    g_autoptr(GArray) hosts = hosts_read(arguments, error);
    if (!hosts || !issuing_read_validity(arguments, &valid_s, error))
        return false;
    if (!hosts->len)
        return fail_usage(error, "name some hosts, with --nodes or --logins");
    const char *directory = arguments->operands[0];
    g_autoptr(Authority) authority = authority_load(directory, error);
    g_autoptr(ReplicaSettings) cluster =
        authority ? replica_settings_newest(cli, directory, error) : NULL;
    struct invitation_run run = {directory, authority, cluster};
    Waka__Token wanted = WAKA__TOKEN__INIT;
    if (!cluster || !recall_hosts(cli, &run, hosts, error) ||
        !prepare_claims(cli, &run, valid_s, &wanted, error) ||
        !issuing_prepare_certificates(cli, authority, arguments, (struct identity *)hosts->data,
                                      hosts->len, error))
        return false;

    g_autofree char *signed_text = authority_sign_token(authority, &wanted);
    scoped_message const Waka__Token *claims = token_peek(signed_text);
    g_autoptr(WakaClient) client = issuing_connect(cli, authority, directory, error);
    run.claims = claims;
    run.client = client;
    join_secret_make(run.secret);
    return client && send_invitations(cli, &run, hosts, error) &&
           print_token(cli, &run, signed_text, hosts->len, error);
}
