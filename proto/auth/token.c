#include "proto/auth/token.h"

#include <inttypes.h>
#include <string.h>

#include "proto/auth/tls.h"
#include "proto/base/idioms.h"

/* Also keeps a token's signature from passing for a certificate's, which the same key makes. */
#define PREFIX "waka1."

char *token_sign(EVP_PKEY *authority_key, const Waka__Token *claims)
{
    g_autofree char *id = g_uuid_string_random();
    Waka__Token token = *claims;
    token.id = id;
    g_autoptr(GBytes) packed = message_pack(&token);
    g_autofree char *payload =
        g_base64_encode(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
    g_autofree char *claim = g_strconcat(PREFIX, payload, NULL);

    size_t size = EVP_PKEY_get_size(authority_key);
    g_autofree uint8_t *signature = g_malloc(size);
    g_autoptr(EVP_MD_CTX) signer = EVP_MD_CTX_new();
    if (EVP_DigestSignInit(signer, NULL, EVP_sha256(), NULL, authority_key) != 1 ||
        EVP_DigestSign(signer, signature, &size, (const uint8_t *)claim, strlen(claim)) != 1)
        g_error("OpenSSL cannot sign with the authority's key");
    g_autofree char *encoded = g_base64_encode(signature, size);
    return g_strconcat(claim, ".", encoded, NULL);
}

static bool is_signed(EVP_PKEY *key, const char *claim, const char *encoded_signature)
{
    size_t size;
    g_autofree uint8_t *signature = g_base64_decode(encoded_signature, &size);
    g_autoptr(EVP_MD_CTX) verifier = EVP_MD_CTX_new();
    return EVP_DigestVerifyInit(verifier, NULL, EVP_sha256(), NULL, key) == 1 &&
           EVP_DigestVerify(verifier, signature, size, (const uint8_t *)claim, strlen(claim)) == 1;
}

/* All that is before the last dot. */
static char *claim_of(const char *text)
{
    const char *dot = strrchr(text, '.');
    return g_strndup(text, dot ? dot - text : 0);
}

const Waka__Token *token_peek(const char *text)
{
    g_autofree char *claim = claim_of(text);
    if (!g_str_has_prefix(claim, PREFIX))
        return NULL;
    size_t size;
    g_autofree uint8_t *packed = g_base64_decode(claim + strlen(PREFIX), &size);
    return message_unpack(&waka__token__descriptor, packed, size);
}

const Waka__Token *token_verify(const struct roots *roots, const char *text, uint64_t *authority,
                                GError **error)
{
    g_autofree char *claim = claim_of(text);
    bool genuine = false;
    for (unsigned i = 0; *claim && !genuine && i < roots->certificates->len; i++) {
        const X509 *root = roots->certificates->pdata[i];
        genuine = is_signed(X509_get0_pubkey(root), claim, text + strlen(claim) + 1);
        if (genuine && authority)
            *authority = root_id(root);
    }
    const Waka__Token *token = genuine ? token_peek(text) : NULL;
    return token
               ?: fail_null(error, DENIED,
                            "the token is damaged, or was not signed by this cluster");
}

const Waka__Caller *token_caller(const Waka__Token *token, int64_t now_s, GError **error)
{
    if (now_s >= token->expires_s)
        return fail_null(error, DENIED,
                         "the token expired %" PRId64 " s ago; `waka %s` makes a new one",
                         now_s - token->expires_s, token->joins ? "invite" : "token");
    Waka__Caller caller = WAKA__CALLER__INIT;
    caller.origin = token->joins ? ORIGIN(JOINING) : ORIGIN(TOKEN);
    caller.user = token->joins ? token->id : token->user;
    caller.group = token->group;
    caller.groups = token->groups;
    caller.n_groups = token->n_groups;
    return message_copy(&caller);
}
