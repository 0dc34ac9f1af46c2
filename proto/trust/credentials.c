#include "proto/trust/credentials.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "proto/trust/tls.h"

enum {
    CLUSTER_ID_DIGITS = 32
};

struct credentials {
    X509 *authority;
    SSL_CTX *tls;
    struct identity identity;
    char *cluster_id;
    uint64_t incarnation;
    char *directory;
    char *file_stamps;
};

static char *cluster_id_of(const X509 *authority)
{
    const ASN1_BIT_STRING *key = X509_get0_pubkey_bitstr(authority);
    char *digits = g_compute_checksum_for_data(G_CHECKSUM_SHA256, ASN1_STRING_get0_data(key),
                                               ASN1_STRING_length(key));
    digits[CLUSTER_ID_DIGITS] = '\0';
    return digits;
}

static bool check_issued(SSL_CTX *tls, X509 *certificate, GError **error)
{
    g_autoptr(X509_STORE_CTX) check = X509_STORE_CTX_new();
    if (X509_STORE_CTX_init(check, SSL_CTX_get_cert_store(tls), certificate, NULL) &&
        X509_verify_cert(check) == 1)
        return true;
    return fail(error, DENIED, "it is not valid under ca.pem: %s",
                X509_verify_cert_error_string(X509_STORE_CTX_get_error(check)));
}

static bool load_own(struct credentials *credentials, const char *directory, GError **error)
{
    g_autofree char *certificate_path = g_build_filename(directory, "cert.pem", NULL);
    g_autofree char *key_path = g_build_filename(directory, "key.pem", NULL);
    g_autoptr(X509) certificate = certificate_load(certificate_path, error);
    g_autoptr(EVP_PKEY) key = certificate ? key_load(key_path, error) : NULL;
    if (!key)
        return false;
    if (!check_issued(credentials->tls, certificate, error) ||
        !certificate_identity(certificate, &credentials->identity, error)) {
        g_prefix_error(error, "%s: ", certificate_path);
        return false;
    }
    if (!SSL_CTX_use_cert_and_key(credentials->tls, certificate, key, NULL, true))
        return fail(error, INVALID, "%s is not the key of cert.pem", key_path);
    return true;
}

/* Differs once either file has been written or replaced, or has a new owner or mode. */
static char *stamp_files(const char *directory)
{
    static const char *const names[] = {"cert.pem", "key.pem"};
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
    credentials->authority = certificate_load(authority_path, error);
    if (!credentials->authority)
        return NULL;
    credentials->tls = tls_context_new(credentials->authority);
    credentials->cluster_id = cluster_id_of(credentials->authority);
    return load_own(credentials, directory, error) ? g_steal_pointer(&credentials) : NULL;
}

void credentials_free(struct credentials *credentials)
{
    if (!credentials)
        return;
    X509_free(credentials->authority);
    SSL_CTX_free(credentials->tls);
    g_free(credentials->cluster_id);
    g_free(credentials->directory);
    g_free(credentials->file_stamps);
    g_free(credentials);
}

static bool is_same_holder(const struct credentials *old, const struct credentials *new)
{
    return g_str_equal(old->cluster_id, new->cluster_id) &&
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
    g_autoptr(Credentials) new = credentials_load(credentials->directory, error);
    if (!new)
        return false;
    if (!is_same_holder(credentials, new))
        return fail(error, INVALID,
                    "%s/cert.pem is for another host or cluster, which needs a restart",
                    credentials->directory);
    /* Open connections have references of their own to the old context. */
    SSL_CTX_free(credentials->tls);
    credentials->tls = g_steal_pointer(&new->tls);
    credentials->identity = new->identity;
    return true;
}

char *identity_text(const struct identity *identity)
{
    if (identity->role == ROLE_REPLICA)
        return g_strdup_printf("replica %" PRIu64, identity->replica_id);
    return g_strconcat(identity->role == ROLE_NODE ? "node " : "login host ", identity->name, NULL);
}

const struct identity *credentials_identity(const struct credentials *credentials)
{
    return &credentials->identity;
}

const char *credentials_cluster_id(const struct credentials *credentials)
{
    return credentials->cluster_id;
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

EVP_PKEY *credentials_authority_key(const struct credentials *credentials)
{
    return X509_get0_pubkey(credentials->authority);
}
