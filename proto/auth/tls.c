#include "proto/auth/tls.h"

#include <inttypes.h>
#include <openssl/err.h>

#define VOUCHING_TITLE "vouches for users"

static const char *const role_names[] = {
    [ROLE_REPLICA] = "replica", [ROLE_NODE] = "node", [ROLE_LOGIN] = "login"};

bool fail_openssl(GError **error, const char *what)
{
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    ERR_clear_error();
    return fail(error, FAILED, "%s: %s", what, reason ? reason : "no reason was given");
}

BIO *pem_open(const char *path, GError **error)
{
    BIO *file = BIO_new_file(path, "re");
    if (!file)
        set_errno_error(error, "cannot read %s", path);
    return file;
}

X509 *certificate_load(const char *path, GError **error)
{
    g_autoptr(BIO) file = pem_open(path, error);
    X509 *certificate = file ? PEM_read_bio_X509(file, NULL, NULL, NULL) : NULL;
    if (file && !certificate)
        (void)fail(error, INVALID, "%s is not a certificate in PEM format", path);
    return certificate;
}

EVP_PKEY *key_load(const char *path, GError **error)
{
    g_autoptr(BIO) file = pem_open(path, error);
    EVP_PKEY *key = file ? PEM_read_bio_PrivateKey(file, NULL, NULL, "") : NULL;
    if (file && !key)
        (void)fail(error, INVALID, "%s is not an unencrypted private key in PEM format", path);
    return key;
}

bool certificate_add_attribute(X509 *certificate, int attribute, const char *value)
{
    return X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), attribute, MBSTRING_UTF8,
                                      (const unsigned char *)value, -1, -1, 0);
}

bool certificate_set_identity(X509 *certificate, const struct identity *identity)
{
    g_autofree char *id = g_strdup_printf("%" PRIu64, identity->replica_id);
    return certificate_add_attribute(certificate, NID_organizationalUnitName,
                                     role_names[identity->role]) &&
           certificate_add_attribute(certificate, NID_commonName, identity->name) &&
           (identity->role != ROLE_REPLICA ||
            certificate_add_attribute(certificate, NID_serialNumber, id)) &&
           (!identity->vouches ||
            certificate_add_attribute(certificate, NID_title, VOUCHING_TITLE)) &&
           (!*identity->codes ||
            certificate_add_attribute(certificate, NID_dnQualifier, identity->codes));
}

char *certificate_attribute(const X509 *certificate, int attribute,
                            char text[IDENTITY_NAME_MAX + 1])
{
    text[0] = '\0';
    X509_NAME_get_text_by_NID(X509_get_subject_name(certificate), attribute, text,
                              IDENTITY_NAME_MAX + 1);
    return text;
}

static int64_t seconds_of(const ASN1_TIME *time)
{
    struct tm parts = {0};
    return ASN1_TIME_to_tm(time, &parts) ? timegm(&parts) : 0;
}

bool certificate_identity(const X509 *certificate, struct identity *identity, GError **error)
{
    char text[IDENTITY_NAME_MAX + 1];
    *identity = (struct identity){.role = ROLE_NONE};
    certificate_attribute(certificate, NID_organizationalUnitName, text);
    for (enum role role = ROLE_REPLICA; role <= ROLE_LOGIN; role++)
        if (g_str_equal(text, role_names[role]))
            identity->role = role;
    identity->replica_id =
        g_ascii_strtoull(certificate_attribute(certificate, NID_serialNumber, text), NULL, 10);
    identity->vouches =
        g_str_equal(certificate_attribute(certificate, NID_title, text), VOUCHING_TITLE);
    certificate_attribute(certificate, NID_commonName, identity->name);
    certificate_attribute(certificate, NID_dnQualifier, identity->codes);
    identity->issued_s = seconds_of(X509_get0_notBefore(certificate)) + BACKDATED_S;
    identity->expires_s = seconds_of(X509_get0_notAfter(certificate));

    if (identity->role == ROLE_NONE || !*identity->name ||
        (identity->role == ROLE_REPLICA) != (identity->replica_id != 0))
        return fail(error, DENIED, "the certificate names no replica, node or login host");
    return true;
}

char *identity_text(const struct identity *identity)
{
    if (identity->role == ROLE_REPLICA)
        return g_strdup_printf("replica %" PRIu64, identity->replica_id);
    return g_strconcat(identity->role == ROLE_NODE ? "node " : "login host ", identity->name, NULL);
}

const Waka__Revocation *identity_revocation(const struct identity *identity,
                                            const Waka__Revocations *list)
{
    g_autofree char *id = g_strdup_printf("%" PRIu64, identity->replica_id);
    return identity->role == ROLE_REPLICA ? revocation_find(list, REVOKED(REPLICA), id)
                                          : revocation_find(list, REVOKED(HOST), identity->name);
}

bool identity_check(const struct identity *identity, const Waka__Revocations *list, GError **error)
{
    const Waka__Revocation *revocation = identity_revocation(identity, list);
    if (!revocation_covers(revocation, identity->codes, identity->issued_s))
        return true;
    g_autofree char *holder = identity_text(identity);
    if (revocation->removed)
        return fail(error, DENIED, "%s has been removed from the cluster", holder);
    return fail(error, DENIED,
                "the certificate of %s has been revoked; `waka renew` makes a new one", holder);
}

bool identity_check_expiry(const struct identity *identity, int64_t now_s, GError **error)
{
    if (identity->role == ROLE_NONE || now_s < identity->expires_s)
        return true;
    g_autofree char *holder = identity_text(identity);
    return fail(error, DENIED, "the certificate of %s has expired; `waka renew` makes a new one",
                holder);
}

SSL_CTX *tls_context_new(const struct roots *roots)
{
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    for (unsigned i = 0; i < roots->certificates->len; i++)
        if (!context ||
            !X509_STORE_add_cert(SSL_CTX_get_cert_store(context), roots->certificates->pdata[i]))
            g_error("OpenSSL cannot set up TLS");
    X509_STORE_set_flags(SSL_CTX_get_cert_store(context), X509_V_FLAG_NO_CHECK_TIME);
    SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                  SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
    /* Frames carry their length, so a stream that is cut short cannot pass for a whole one. */
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
    /* Without resumption, every connection shows its certificate. */
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    return context;
}
