/* The cluster's certificate authority. Its key stays with the operator: no daemon reads it. */
#pragma once

#include "proto/trust/credentials.h"

/* How long a host's certificate lasts, unless less is asked for. */
enum {
    HOST_DAYS = 10 * 365
};

typedef struct authority Authority;

/* Writes ca.pem and ca-key.pem in `directory`, which must exist. Never replaces a key. */
struct authority *authority_create(const char *directory, const char *cluster_name, GError **error);
struct authority *authority_load(const char *directory, GError **error);
void authority_free(struct authority *authority);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Authority, authority_free)

/* Writes what credentials_load() reads into `directory`, which must exist. */
bool authority_issue(const struct authority *authority, const struct identity *identity,
                     const char *directory, GError **error);
bool authority_issue_for(const struct authority *authority, const struct identity *identity,
                         int days, const char *directory, GError **error);

/* Whom the certificate in `directory` names. It may have expired, but must be this authority's. */
bool authority_recognise(const struct authority *authority, const char *directory,
                         struct identity *identity, GError **error);

/* A token for the user, group and groups of `user`, as text to free. */
char *authority_sign_token(const struct authority *authority, const Waka__Caller *user,
                           int64_t expires_s);
