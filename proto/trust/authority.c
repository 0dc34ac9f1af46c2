#include "proto/trust/authority.h"

#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include "proto/trust/tls.h"
#include "proto/trust/token.h"

enum {
    AUTHORITY_DAYS = 30 * 365,
};

struct authority {
    X509 *certificate;
    EVP_PKEY *key;
};

struct extension {
    int name;
    const char *value;
};

static const struct extension authority_extensions[] = {
    {NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
    {NID_key_usage, "critical,keyCertSign,cRLSign,digitalSignature"},
    {NID_subject_key_identifier, "hash"},
    {0},
};

static const struct extension host_extensions[] = {
    {NID_basic_constraints, "critical,CA:FALSE"},
    {NID_key_usage, "critical,digitalSignature"},
    {NID_authority_key_identifier, "keyid"},
    {0},
};

/* All replicas share one name and all agents another, so that any TLS library can tell
 * one from a node by its ordinary checks. */
static const struct extension replica_extensions[] = {
    {NID_ext_key_usage, "serverAuth,clientAuth"},
    {NID_subject_alt_name, "DNS:waka-replica"},
    {0},
};

static const struct extension agent_extensions[] = {
    {NID_ext_key_usage, "serverAuth,clientAuth"},
    {NID_subject_alt_name, "DNS:waka-agent"},
    {0},
};

static bool add_extensions(X509 *certificate, X509 *issuer, const struct extension *extensions)
{
    X509V3_CTX context = {0};
    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    for (; extensions->name; extensions++) {
        X509_EXTENSION *made =
            X509V3_EXT_conf_nid(NULL, &context, extensions->name, extensions->value);
        bool added = made && X509_add_ext(certificate, made, -1);
        X509_EXTENSION_free(made);
        if (!added)
            return false;
    }
    return true;
}

static bool begin_certificate(X509 *certificate, EVP_PKEY *key, int days)
{
    uint64_t serial;
    return key && RAND_bytes((unsigned char *)&serial, sizeof serial) == 1 &&
           ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial) &&
           X509_set_version(certificate, X509_VERSION_3) && X509_set_pubkey(certificate, key) &&
           X509_time_adj_ex(X509_getm_notBefore(certificate), 0, -BACKDATED_S, NULL) &&
           X509_time_adj_ex(X509_getm_notAfter(certificate), days, 0, NULL);
}

static bool sign_certificate(X509 *certificate, const struct authority *authority)
{
    return X509_set_issuer_name(certificate, X509_get_subject_name(authority->certificate)) &&
           X509_sign(certificate, authority->key, EVP_sha256());
}

static bool save_pem(BIO *pem, const char *directory, const char *name, int mode, GError **error)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    char *text;
    long size = BIO_get_mem_data(pem, &text);
    return g_file_set_contents_full(path, text, size, G_FILE_SET_CONTENTS_CONSISTENT, mode, error);
}

static bool save_certificate(const X509 *certificate, const char *directory, const char *name,
                             GError **error)
{
    g_autoptr(BIO) pem = BIO_new(BIO_s_mem());
    if (!PEM_write_bio_X509(pem, certificate))
        return fail_openssl(error, "cannot write a certificate");
    return save_pem(pem, directory, name, 0644, error);
}

static bool save_key(const EVP_PKEY *key, const char *directory, const char *name, GError **error)
{
    g_autoptr(BIO) pem = BIO_new(BIO_s_mem());
    if (!PEM_write_bio_PrivateKey(pem, key, NULL, NULL, 0, NULL, NULL))
        return fail_openssl(error, "cannot write a key");
    return save_pem(pem, directory, name, 0600, error);
}

static bool sign_itself(struct authority *authority, const char *cluster_name, GError **error)
{
    X509 *certificate = authority->certificate;
    X509_NAME *subject = X509_get_subject_name(certificate);
    if (begin_certificate(certificate, authority->key, AUTHORITY_DAYS) &&
        X509_NAME_add_entry_by_NID(subject, NID_organizationName, MBSTRING_UTF8,
                                   (const unsigned char *)"Waka cluster", -1, -1, 0) &&
        X509_NAME_add_entry_by_NID(subject, NID_commonName, MBSTRING_UTF8,
                                   (const unsigned char *)cluster_name, -1, -1, 0) &&
        add_extensions(certificate, certificate, authority_extensions) &&
        sign_certificate(certificate, authority))
        return true;
    return fail_openssl(error, "cannot make the authority's certificate");
}

struct authority *authority_create(const char *directory, const char *cluster_name, GError **error)
{
    g_autofree char *key_path = g_build_filename(directory, "ca-key.pem", NULL);
    if (g_file_test(key_path, G_FILE_TEST_EXISTS)) {
        (void)fail(error, WRONG_STATE, "%s already holds a cluster's authority", directory);
        return NULL;
    }
    g_autoptr(Authority) authority = g_new0(struct authority, 1);
    authority->key = EVP_EC_gen("P-256");
    authority->certificate = X509_new();
    bool made = sign_itself(authority, cluster_name, error) &&
                save_certificate(authority->certificate, directory, "ca.pem", error) &&
                save_key(authority->key, directory, "ca-key.pem", error);
    return made ? g_steal_pointer(&authority) : NULL;
}

struct authority *authority_load(const char *directory, GError **error)
{
    g_autofree char *certificate_path = g_build_filename(directory, "ca.pem", NULL);
    g_autofree char *key_path = g_build_filename(directory, "ca-key.pem", NULL);
    g_autoptr(Authority) authority = g_new0(struct authority, 1);
    authority->key = key_load(key_path, error);
    authority->certificate = authority->key ? certificate_load(certificate_path, error) : NULL;
    if (!authority->certificate)
        return NULL;
    if (!X509_check_private_key(authority->certificate, authority->key)) {
        (void)fail(error, INVALID, "%s is not the key of ca.pem", key_path);
        return NULL;
    }
    return g_steal_pointer(&authority);
}

void authority_free(struct authority *authority)
{
    if (!authority)
        return;
    X509_free(authority->certificate);
    EVP_PKEY_free(authority->key);
    g_free(authority);
}

bool authority_recognise(const struct authority *authority, const char *directory,
                         struct identity *identity, GError **error)
{
    g_autofree char *path = g_build_filename(directory, "cert.pem", NULL);
    g_autoptr(X509) certificate = certificate_load(path, error);
    if (certificate && X509_verify(certificate, authority->key) != 1)
        return fail(error, INVALID, "%s was not issued by this authority", path);
    return certificate && certificate_identity(certificate, identity, error);
}

bool authority_issue(const struct authority *authority, const struct identity *identity,
                     const char *directory, GError **error)
{
    return authority_issue_for(authority, identity, HOST_DAYS, directory, error);
}

bool authority_issue_for(const struct authority *authority, const struct identity *identity,
                         int days, const char *directory, GError **error)
{
    g_autoptr(EVP_PKEY) key = EVP_EC_gen("P-256");
    g_autoptr(X509) certificate = X509_new();
    if (!begin_certificate(certificate, key, days) ||
        !certificate_set_identity(certificate, identity) ||
        !add_extensions(certificate, authority->certificate, host_extensions) ||
        !add_extensions(certificate, authority->certificate,
                        identity->role == ROLE_REPLICA ? replica_extensions : agent_extensions) ||
        !sign_certificate(certificate, authority))
        return fail_openssl(error, "cannot make a certificate");
    return save_certificate(authority->certificate, directory, "ca.pem", error) &&
           save_key(key, directory, "key.pem", error) &&
           save_certificate(certificate, directory, "cert.pem", error);
}

char *authority_sign_token(const struct authority *authority, const Waka__Caller *user,
                           int64_t expires_s)
{
    return token_sign(authority->key, user, expires_s);
}
