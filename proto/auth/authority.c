#include "proto/auth/authority.h"

#include <inttypes.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>
#include <stdio.h>

#include "proto/auth/tls.h"
#include "proto/auth/token.h"
#include "proto/base/idioms.h"

#define KEY_FILE "ca-key.pem"
#define NEXT_KEY_FILE "ca-key-next.pem"

enum {
    AUTHORITY_DAYS = 30 * 365,
};

struct authority {
    struct roots *roots;
    X509 *certificate; /* The one among them that `key` belongs to. */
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

/* With `issued_s` 0 it is dated by this host's clock. */
static bool begin_certificate(X509 *certificate, EVP_PKEY *key, time_t issued_s, int days)
{
    time_t *from = issued_s ? &issued_s : NULL;
    uint64_t serial;
    return key && RAND_bytes((unsigned char *)&serial, sizeof serial) == 1 &&
           ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial) &&
           X509_set_version(certificate, X509_VERSION_3) && X509_set_pubkey(certificate, key) &&
           X509_time_adj_ex(X509_getm_notBefore(certificate), 0, -BACKDATED_S, from) &&
           X509_time_adj_ex(X509_getm_notAfter(certificate), days, 0, from);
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

/* A successor's subject must differ from its predecessor's, so it has its own id too. */
static bool name_successor(X509 *certificate, const char *cluster_id)
{
    g_autofree char *id = g_strdup_printf("%016" PRIx64, root_id(certificate));
    return certificate_add_attribute(certificate, NID_serialNumber, cluster_id) &&
           certificate_add_attribute(certificate, NID_dnQualifier, id);
}

/* `cluster_id` is NULL for a cluster's first authority. */
static X509 *make_root(EVP_PKEY *key, const char *cluster_name, const char *cluster_id,
                       GError **error)
{
    g_autoptr(X509) root = X509_new();
    if (begin_certificate(root, key, 0, AUTHORITY_DAYS) &&
        certificate_add_attribute(root, NID_organizationName, "Waka cluster") &&
        certificate_add_attribute(root, NID_commonName, cluster_name) &&
        (!cluster_id || name_successor(root, cluster_id)) &&
        add_extensions(root, root, authority_extensions) &&
        sign_certificate(root, &(struct authority){.certificate = root, .key = key}))
        return g_steal_pointer(&root);
    fail_openssl(error, "cannot make the authority's certificate");
    return NULL;
}

struct authority *authority_create(const char *directory, const char *cluster_name, GError **error)
{
    g_autofree char *key_path = g_build_filename(directory, KEY_FILE, NULL);
    if (g_file_test(key_path, G_FILE_TEST_EXISTS))
        return fail_null(error, WRONG_STATE, "%s already holds a cluster's authority", directory);
    g_autoptr(EVP_PKEY) key = EVP_EC_gen("P-256");
    g_autoptr(X509) root = make_root(key, cluster_name, NULL, error);
    bool made = root && save_certificate(root, directory, "ca.pem", error) &&
                save_key(key, directory, KEY_FILE, error);
    return made ? authority_load(directory, error) : NULL;
}

static bool take_key(struct authority *authority, const char *directory, const char *name,
                     GError **error)
{
    g_autofree char *path = g_build_filename(directory, name, NULL);
    EVP_PKEY_free(authority->key);
    if (!(authority->key = key_load(path, error)))
        return false;
    for (unsigned i = 0; i < authority->roots->certificates->len; i++) {
        authority->certificate = authority->roots->certificates->pdata[i];
        if (X509_check_private_key(authority->certificate, authority->key))
            return true;
    }
    return fail(error, INVALID, "%s is not the key of ca.pem", path);
}

struct authority *authority_load(const char *directory, GError **error)
{
    g_autofree char *roots_path = g_build_filename(directory, "ca.pem", NULL);
    g_autofree char *key_path = g_build_filename(directory, KEY_FILE, NULL);
    g_autoptr(Authority) authority = g_new0(struct authority, 1);
    g_autoptr(BIO) key_file = pem_open(key_path, error); /* Its absence says more. */
    authority->roots = key_file ? roots_load(roots_path, error) : NULL;
    return authority->roots && take_key(authority, directory, KEY_FILE, error)
               ? g_steal_pointer(&authority)
               : NULL;
}

void authority_free(struct authority *authority)
{
    roots_free(authority->roots);
    EVP_PKEY_free(authority->key);
    g_free(authority);
}

bool authority_save_roots(const struct authority *authority, const char *directory, GError **error)
{
    g_autoptr(BIO) pem = BIO_new(BIO_s_mem());
    for (unsigned i = 0; i < authority->roots->certificates->len; i++)
        if (!PEM_write_bio_X509(pem, authority->roots->certificates->pdata[i]))
            return fail_openssl(error, "cannot write a certificate");
    return save_pem(pem, directory, "ca.pem", 0644, error);
}

enum rotation authority_rotation(const struct authority *authority)
{
    if (authority->roots->certificates->len == 1)
        return ROTATION_NONE;
    return authority->certificate == roots_newest(authority->roots) ? ROTATION_SWITCHED
                                                                    : ROTATION_BEGUN;
}

bool authority_add_successor(struct authority *authority, const char *directory, GError **error)
{
    char name[IDENTITY_NAME_MAX + 1];
    certificate_attribute(authority->certificate, NID_commonName, name);
    g_autoptr(EVP_PKEY) key = EVP_EC_gen("P-256");
    X509 *root = make_root(key, name, authority->roots->cluster_id, error);
    if (!root)
        return false;
    g_ptr_array_add(authority->roots->certificates, root);
    return save_key(key, directory, NEXT_KEY_FILE, error) &&
           authority_save_roots(authority, directory, error);
}

bool authority_switch(struct authority *authority, const char *directory, GError **error)
{
    g_autofree char *next_path = g_build_filename(directory, NEXT_KEY_FILE, NULL);
    g_autofree char *path = g_build_filename(directory, KEY_FILE, NULL);
    return take_key(authority, directory, NEXT_KEY_FILE, error) &&
           (rename(next_path, path) == 0 || fail_errno(error, "cannot replace %s", path));
}

bool authority_drop_predecessor(struct authority *authority, const char *directory, GError **error)
{
    GPtrArray *certificates = authority->roots->certificates;
    g_ptr_array_remove_range(certificates, 0, certificates->len - 1);
    return authority_save_roots(authority, directory, error);
}

uint64_t authority_newest_id(const struct authority *authority)
{
    return root_id(roots_newest(authority->roots));
}

bool authority_is_issuer(const struct authority *authority, const struct identity *identity)
{
    return identity->authority == root_id(authority->certificate);
}

bool authority_recognise(const struct authority *authority, const char *directory,
                         struct identity *identity, GError **error)
{
    g_autofree char *path = g_build_filename(directory, "cert.pem", NULL);
    g_autoptr(X509) certificate = certificate_load(path, error);
    if (!certificate || !certificate_identity(certificate, identity, error))
        return false;
    for_each_pointer (const X509, root, authority->roots->certificates) {
        identity->authority = root_id(root);
        if (X509_verify(certificate, X509_get0_pubkey(root)) == 1)
            return true;
    }
    return fail(error, INVALID, "%s was not issued by this authority", path);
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
    if (!begin_certificate(certificate, key, identity->issued_s, days) ||
        !certificate_set_identity(certificate, identity) ||
        !add_extensions(certificate, authority->certificate, host_extensions) ||
        !add_extensions(certificate, authority->certificate,
                        identity->role == ROLE_REPLICA ? replica_extensions : agent_extensions) ||
        !sign_certificate(certificate, authority))
        return fail_openssl(error, "cannot make a certificate");
    return authority_save_roots(authority, directory, error) &&
           save_key(key, directory, "key.pem", error) &&
           save_certificate(certificate, directory, "cert.pem", error);
}

char *authority_sign_token(const struct authority *authority, const Waka__Token *claims)
{
    return token_sign(authority->key, claims);
}
