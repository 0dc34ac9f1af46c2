/* What a host proves itself with, and the roles that a certificate can name. */
#pragma once

#include <stdint.h>

#include "proto/error.h"

enum role {
    ROLE_NONE, /* No certificate: a program with a token, or a user on a Unix socket. */
    ROLE_REPLICA,
    ROLE_NODE,
    ROLE_LOGIN, /* Runs no jobs; only vouches for its users. */
};

enum {
    IDENTITY_NAME_MAX = 64 /* X.509's limit for a common name. */
};

struct identity {
    enum role role;
    uint64_t replica_id;
    char name[IDENTITY_NAME_MAX + 1]; /* The host's name. */
    bool vouches;                     /* It may say which user a request is from. */
    int64_t issued_s, expires_s;      /* Of a certificate that was read. */
};

/* Such as "node n7" or "replica 2", to be freed. */
char *identity_text(const struct identity *identity);

typedef struct credentials Credentials;

/* Reads ca.pem, cert.pem and key.pem in `directory`. Fails, naming the file, unless they belong
 * together and the certificate is in date. They must outlive every link that uses them. */
struct credentials *credentials_load(const char *directory, GError **error);
void credentials_free(struct credentials *credentials);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Credentials, credentials_free)

/* Takes up cert.pem and key.pem, for new connections, if they have changed and name the same host.
 * False without an error if they are as they were at the last call. */
bool credentials_reload(struct credentials *credentials, GError **error);

const struct identity *credentials_identity(const struct credentials *credentials);

/* 32 hexadecimal digits, derived from the authority's public key. */
const char *credentials_cluster_id(const struct credentials *credentials);

/* A replica's, once it has state; else 0. Replicas of different incarnations refuse each other, so
 * one that outlived a restore cannot overwrite it. */
void credentials_set_incarnation(struct credentials *credentials, uint64_t incarnation);
uint64_t credentials_incarnation(const struct credentials *credentials);

/* For the rest of proto/. Both are borrowed. */
struct ssl_ctx_st *credentials_tls(const struct credentials *credentials);
struct evp_pkey_st *credentials_authority_key(const struct credentials *credentials);
