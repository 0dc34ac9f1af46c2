/* What the rest of proto/ needs of OpenSSL: key files, identities in certificates, and contexts. */
#pragma once

#include <openssl/ssl.h>

#include "proto/auth/credentials.h"
#include "proto/auth/roots.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509_STORE_CTX, X509_STORE_CTX_free)

/* A certificate is valid from this long before it was issued, for hosts whose clocks are behind. */
enum {
    BACKDATED_S = 24 * 60 * 60
};

/* Sets `error` to "WHAT: OpenSSL's reason". Always false. */
bool fail_openssl(GError **error, const char *what);

BIO *pem_open(const char *path, GError **error);
X509 *certificate_load(const char *path, GError **error);
EVP_PKEY *key_load(const char *path, GError **error);

/* Of the subject. `text` is returned, and is empty if there is no such attribute. */
char *certificate_attribute(const X509 *certificate, int attribute,
                            char text[IDENTITY_NAME_MAX + 1]);
bool certificate_add_attribute(X509 *certificate, int attribute, const char *value);

/* A subject is OU=role, CN=host, with serialNumber=id for a replica, a title if it vouches, and
 * dnQualifier=codes if it follows a revocation. */
bool certificate_set_identity(X509 *certificate, const struct identity *identity);
bool certificate_identity(const X509 *certificate, struct identity *identity, GError **error);

/* TLS 1.3 that trusts `roots` alone. As a server it asks for a certificate but needs none. It looks
 * at no dates, as this host's clock may be wrong: follow it with identity_check_expiry(). */
SSL_CTX *tls_context_new(const struct roots *roots);
