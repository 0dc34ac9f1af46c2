/* Tokens: the authority's signed word that the bearer is a certain user, until a certain time. */
#pragma once

#include "proto/auth/roots.h"
#include "token.pb-c.h"

struct evp_pkey_st;

/* Gives the claims an id. */
char *token_sign(struct evp_pkey_st *authority_key, const Waka__Token *claims);

/* What the text claims, unchecked: a message to unref, or NULL. */
const Waka__Token *token_peek(const char *text);

/* A message to unref, or NULL with STATUS_DENIED. It may have expired: token_caller() tells.
 * Sets `authority`, unless that is NULL, to the root_id() of its signer. */
const Waka__Token *token_verify(const struct roots *roots, const char *text, uint64_t *authority,
                                GError **error);

/* A message to unref, or NULL with STATUS_DENIED from the moment that the token expires. */
const Waka__Caller *token_caller(const Waka__Token *token, int64_t now_s, GError **error);
