#include "cmd/waka-agent/revocations.h"

#include "proto/link/link.h"

/* Beside the spool, which a host that only submits does not have. After a restore under a new
 * authority the old list means nothing. */
static char *file_of(const struct agent_settings *settings, const struct credentials *credentials)
{
    return g_strconcat(settings->spool, ".revoked-", credentials_cluster_id(credentials), NULL);
}

void revocations_recall(const struct agent_settings *settings, struct credentials *credentials)
{
    g_autofree char *path = file_of(settings, credentials);
    scoped_message const Waka__Revocations *kept = revocations_load(path);
    if (kept)
        credentials_set_revocations(credentials, kept);
}

void revocations_learn(const struct agent_settings *settings, struct credentials *credentials,
                       const Waka__Revocations *sent)
{
    if (!revocations_are_news(sent, credentials_revocations(credentials)))
        return;
    credentials_set_revocations(credentials, sent);
    links_review();
    g_autofree char *path = file_of(settings, credentials);
    g_autoptr(GError) error = NULL;
    if (!revocations_save(sent, path, &error))
        g_warning("cannot keep the list of revoked certificates: %s", error->message);
}
