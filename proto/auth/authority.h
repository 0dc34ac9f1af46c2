/* The cluster's certificate authority. Its key stays with the operator: no daemon reads it. */
#pragma once

#include "proto/auth/credentials.h"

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

/* Whether the key that signs now made a certificate that was recognised. */
bool authority_is_issuer(const struct authority *authority, const struct identity *identity);

/* The claims, with an id, as text to free. */
char *authority_sign_token(const struct authority *authority, const Waka__Token *claims);

/* A rotation takes these three steps, each of which changes the files in `directory`:
 *
 *     NONE --add_successor--> BEGUN --switch--> SWITCHED --drop_predecessor--> NONE
 *
 * In between, ca.pem holds both authorities. The old key signs until the switch destroys it. */
enum rotation {
    ROTATION_NONE,
    ROTATION_BEGUN,
    ROTATION_SWITCHED
};

enum rotation authority_rotation(const struct authority *authority);
uint64_t authority_newest_id(const struct authority *authority); /* A root_id(). */
bool authority_add_successor(struct authority *authority, const char *directory, GError **error);
bool authority_switch(struct authority *authority, const char *directory, GError **error);
bool authority_drop_predecessor(struct authority *authority, const char *directory, GError **error);

/* Writes ca.pem in a host's folder. */
bool authority_save_roots(const struct authority *authority, const char *directory, GError **error);
