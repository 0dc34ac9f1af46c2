#include "proto/auth/credentials.h"

#include <sys/stat.h>

#include "proto/auth/tls.h"
#include "proto/auth/token.h"
#include "proto/base/idioms.h"

struct credentials {
    struct roots *roots;
    const Waka__Revocations *revocations;
    int64_t (*now_s)(void *data);
    void *clock_data;
    SSL_CTX *tls;
    struct identity identity;
    uint64_t incarnation;
    char *directory;
    char *file_stamps;
    char *files_fault;
};

static bool check_issued(SSL_CTX *tls, X509 *certificate, uint64_t *authority, GError **error)
{
    g_autoptr(X509_STORE_CTX) check = X509_STORE_CTX_new();
    if (!X509_STORE_CTX_init(check, SSL_CTX_get_cert_store(tls), certificate, NULL) ||
        X509_verify_cert(check) != 1)
        return fail(error, DENIED, "it is not valid under ca.pem: %s",
                    X509_verify_cert_error_string(X509_STORE_CTX_get_error(check)));
    *authority = root_id(sk_X509_value(X509_STORE_CTX_get0_chain(check), 1) ?: certificate);
    return true;
}

static bool load_own(struct credentials *credentials, const char *directory, GError **error)
{
    g_autofree char *certificate_path = g_build_filename(directory, "cert.pem", NULL);
    g_autofree char *key_path = g_build_filename(directory, "key.pem", NULL);
    g_autoptr(X509) certificate = certificate_load(certificate_path, error);
    g_autoptr(EVP_PKEY) key = certificate ? key_load(key_path, error) : NULL;
    if (!key)
        return false;
    if (!certificate_identity(certificate, &credentials->identity, error) ||
        !check_issued(credentials->tls, certificate, &credentials->identity.authority, error))
        return fail_within(error, "%s: ", certificate_path);
    if (!SSL_CTX_use_cert_and_key(credentials->tls, certificate, key, NULL, true))
        return fail(error, INVALID, "%s is not the key of cert.pem", key_path);
    return true;
}

/* Differs once a file has been written or replaced, or has a new owner or mode. */
static char *stamp_files(const char *directory)
{
    static const char *const names[] = {"ca.pem", "cert.pem", "key.pem"};
    GString *stamps = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(directory, names[i], NULL);
        struct stat file;
        if (stat(path, &file) == 0)
            g_string_append_printf(stamps, "%ju %jd %jd.%ld;", (uintmax_t)file.st_ino,
                                   (intmax_t)file.st_size, (intmax_t)file.st_ctim.tv_sec,
                                   file.st_ctim.tv_nsec);
    }
    return g_string_free(stamps, FALSE);
}

struct credentials *credentials_load(const char *directory, GError **error)
{
    g_autofree char *authority_path = g_build_filename(directory, "ca.pem", NULL);
    g_autoptr(Credentials) credentials = g_new0(struct credentials, 1);
    credentials->directory = g_canonicalize_filename(directory, NULL);
    credentials->file_stamps = stamp_files(directory);
    credentials->roots = roots_load(authority_path, error);
    if (!credentials->roots)
        return NULL;
    credentials->tls = tls_context_new(credentials->roots);
    return load_own(credentials, directory, error) ? g_steal_pointer(&credentials) : NULL;
}

void credentials_free(struct credentials *credentials)
{
    if (!credentials)
        return;
    roots_free(credentials->roots);
    message_unref(credentials->revocations);
    SSL_CTX_free(credentials->tls);
    g_free(credentials->directory);
    g_free(credentials->file_stamps);
    g_free(credentials->files_fault);
    g_free(credentials);
}

static bool is_same_holder(const struct credentials *old, const struct credentials *new)
{
    return g_str_equal(old->roots->cluster_id, new->roots->cluster_id) &&
           old->identity.role == new->identity.role &&
           old->identity.replica_id ==
               new->identity.replica_id &&g_str_equal(old->identity.name, new->identity.name);
}

bool credentials_reload(struct credentials *credentials, GError **error)
{
    g_autofree char *old_stamps = credentials->file_stamps;
    credentials->file_stamps = stamp_files(credentials->directory);
    if (g_str_equal(old_stamps, credentials->file_stamps))
        return false;
    g_clear_pointer(&credentials->files_fault, g_free);
    GError *cause = NULL;
    g_autoptr(Credentials) new = credentials_load(credentials->directory, &cause);
    if (!new) {
        credentials->files_fault = g_strdup(cause->message);
        return fail_with(error, cause);
    }
    if (!is_same_holder(credentials, new))
        return fail(error, INVALID,
                    "%s/cert.pem is for another host or cluster, which needs a restart",
                    credentials->directory);
    /* Open connections have references of their own to the old context. */
    SSL_CTX_free(credentials->tls);
    credentials->tls = g_steal_pointer(&new->tls);
    roots_free(credentials->roots);
    credentials->roots = g_steal_pointer(&new->roots);
    credentials->identity = new->identity;
    return true;
}

const char *credentials_files_fault(const struct credentials *credentials)
{
    return credentials->files_fault;
}

void credentials_set_revocations(struct credentials *credentials, const Waka__Revocations *list)
{
    message_unref(credentials->revocations);
    credentials->revocations = message_copy(list);
}

const Waka__Revocations *credentials_revocations(const struct credentials *credentials)
{
    return credentials->revocations;
}

bool credentials_check_peer(const struct credentials *credentials, const struct identity *peer,
                            GError **error)
{
    if (peer->authority && !roots_contain(credentials->roots, peer->authority))
        return fail(error, DENIED, "its authority is no longer trusted");
    return peer->role == ROLE_NONE || identity_check(peer, credentials->revocations, error);
}

void credentials_set_clock(struct credentials *credentials, int64_t (*now_s)(void *data),
                           void *data)
{
    credentials->now_s = now_s;
    credentials->clock_data = data;
}

int64_t credentials_now_s(const struct credentials *credentials)
{
    return credentials->now_s ? credentials->now_s(credentials->clock_data) : 0;
}

static int64_t host_now_s(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

bool credentials_check_expiry(const struct credentials *credentials, const struct identity *peer,
                              GError **error)
{
    int64_t now_s = credentials_now_s(credentials);
    if (peer->role == ROLE_REPLICA)
        now_s = MIN(now_s, host_now_s());
    return identity_check_expiry(peer, now_s, error);
}

const Waka__Caller *credentials_token_caller(const struct credentials *credentials,
                                             const Waka__Token *token, GError **error)
{
    int64_t now_s = credentials_now_s(credentials);
    if (now_s || host_now_s() < token->expires_s)
        return token_caller(token, now_s, error);
    return fail_null(
        error, UNAVAILABLE,
        "the token may have expired, and this replica does not know the cluster's time yet");
}

const struct identity *credentials_identity(const struct credentials *credentials)
{
    return &credentials->identity;
}

const char *credentials_cluster_id(const struct credentials *credentials)
{
    return credentials->roots->cluster_id;
}

void credentials_set_incarnation(struct credentials *credentials, uint64_t incarnation)
{
    credentials->incarnation = incarnation;
}

uint64_t credentials_incarnation(const struct credentials *credentials)
{
    return credentials->incarnation;
}

SSL_CTX *credentials_tls(const struct credentials *credentials)
{
    return credentials->tls;
}

const struct roots *credentials_roots(const struct credentials *credentials)
{
    return credentials->roots;
}
