/* What a host proves itself with, and the roles that a certificate can name. */
#pragma once

#include <stdint.h>

#include "proto/auth/revocation.h"
#include "proto/base/short_names.h"
#include "proto/error.h"
#include "token.pb-c.h"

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
    char name[IDENTITY_NAME_MAX + 1];     /* The host's name. */
    bool vouches;                         /* It may say which user a request is from. */
    char codes[REVOCATION_CODES_MAX + 1]; /* Of the revocations that it was issued after. */
    int64_t issued_s, expires_s;          /* Of its certificate; 0 if none was dated yet. */
    uint64_t authority; /* The root_id() of whoever signed the certificate or token; else 0. */
};

/* Such as "node n7" or "replica 2", to be freed. */
char *identity_text(const struct identity *identity);

/* The revocation under this host's or replica's name, or NULL; and whether it covers this very
 * certificate, which fails with STATUS_DENIED. `list` may be NULL. */
const Waka__Revocation *identity_revocation(const struct identity *identity,
                                            const Waka__Revocations *list);
bool identity_check(const struct identity *identity, const Waka__Revocations *list, GError **error);

/* Fails with STATUS_DENIED. A certificate that seems not to be valid yet is good. */
bool identity_check_expiry(const struct identity *identity, int64_t now_s, GError **error);

typedef struct credentials Credentials;

/* Reads ca.pem, cert.pem and key.pem in `directory`. Fails, naming the file, unless they belong
 * together and the certificate is in date. They must outlive every link that uses them. */
struct credentials *credentials_load(const char *directory, GError **error);
void credentials_free(struct credentials *credentials);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Credentials, credentials_free)

/* Takes up the three files, for new connections, if they have changed and name the same host.
 * False without an error if they are as they were at the last call. */
bool credentials_reload(struct credentials *credentials, GError **error);

/* Why the files could not be loaded when they last changed, as they must be at a start; or NULL. */
const char *credentials_files_fault(const struct credentials *credentials);

const struct identity *credentials_identity(const struct credentials *credentials);

/* Which certificates have been taken back. Setting it copies the list; follow that with
 * links_review(). NULL if none is known. */
void credentials_set_revocations(struct credentials *credentials, const Waka__Revocations *list);
const Waka__Revocations *credentials_revocations(const struct credentials *credentials);

/* Fails with STATUS_DENIED if the peer's authority is no longer trusted, or its certificate has
 * been revoked. */
bool credentials_check_peer(const struct credentials *credentials, const struct identity *peer,
                            GError **error);

/* The cluster's time, by which certificates and tokens expire. The program supplies it, and gives
 * 0 while it does not know. */
void credentials_set_clock(struct credentials *credentials, int64_t (*now_s)(void *data),
                           void *data);
int64_t credentials_now_s(const struct credentials *credentials);

/* For a new connection. The time itself comes from replicas, so theirs have expired only if this
 * host's clock says so too: else a cluster that once had a wrong time could never correct it. */
bool credentials_check_expiry(const struct credentials *credentials, const struct identity *peer,
                              GError **error);

/* As token_caller(). While the time is not known, a token that has expired by this host's clock
 * gets STATUS_UNAVAILABLE, so that its bearer asks another replica. */
const Waka__Caller *credentials_token_caller(const struct credentials *credentials,
                                             const Waka__Token *token, GError **error);

/* It stays the same when the authority is rotated. */
const char *credentials_cluster_id(const struct credentials *credentials);

/* A replica's, once it has state; else 0. Replicas of different incarnations refuse each other, so
 * one that outlived a restore cannot overwrite it. */
void credentials_set_incarnation(struct credentials *credentials, uint64_t incarnation);
uint64_t credentials_incarnation(const struct credentials *credentials);

/* Both are borrowed, until the next reload. */
struct ssl_ctx_st *credentials_tls(const struct credentials *credentials);
const struct roots *credentials_roots(const struct credentials *credentials);
