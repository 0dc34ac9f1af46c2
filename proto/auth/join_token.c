#include "proto/auth/join_token.h"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <string.h>

#include "proto/base/idioms.h"
#include "proto/message.h"

#define PREFIX "wakajoin1."

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_CIPHER_CTX, EVP_CIPHER_CTX_free)

/* A sealed folder is the nonce, the tag and the enciphered message. */
enum {
    NONCE_BYTES = 12,
    TAG_BYTES = 16,
    HEADER_BYTES = NONCE_BYTES + TAG_BYTES,
    CHECK_DIGITS = 8,
};

/* A slip in the secret would otherwise show only after the token had been used up. */
static char *check_digits_of(const void *packed, size_t size)
{
    char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, packed, size);
    digest[CHECK_DIGITS] = '\0';
    return digest;
}

char *join_token_format(const Waka__JoinToken *token)
{
    g_autoptr(GBytes) packed = message_pack(token);
    size_t size;
    const void *bytes = g_bytes_get_data(packed, &size);
    g_autofree char *payload = g_base64_encode(bytes, size);
    g_autofree char *check = check_digits_of(bytes, size);
    return g_strconcat(PREFIX, payload, ".", check, NULL);
}

const Waka__JoinToken *join_token_parse(const char *text, GError **error)
{
    g_auto(GStrv) pieces = g_strsplit_set(strstr(text, PREFIX) ?: "", " \t\r\n", -1);
    g_autofree char *joined = g_strjoinv("", pieces);
    g_auto(GStrv) parts = g_strsplit(joined, ".", 3);
    if (!parts[0])
        return fail_null(error, INVALID, "that is not a join token; `waka invite` makes one");
    size_t size;
    g_autofree uint8_t *packed = g_base64_decode(parts[1], &size);
    g_autofree char *check = check_digits_of(packed, size);
    scoped_message const Waka__JoinToken *token =
        g_strcmp0(parts[2], check) == 0
            ? message_unpack(&waka__join_token__descriptor, packed, size)
            : NULL;
    if (!token || token->secret.len != JOIN_SECRET_BYTES)
        return fail_null(error, INVALID, "the join token is damaged, or cut short");
    return g_steal_pointer(&token);
}

static void fill_randomly(uint8_t *bytes, int size)
{
    if (RAND_bytes(bytes, size) != 1)
        g_error("OpenSSL has no random numbers");
}

void join_secret_make(uint8_t secret[JOIN_SECRET_BYTES])
{
    fill_randomly(secret, JOIN_SECRET_BYTES);
}

/* Writes the header's tag if it enciphers, and checks it if not. */
static bool run_cipher(bool enciphers, const uint8_t *secret, const char *host, uint8_t *header,
                       const uint8_t *from, size_t size, uint8_t *to)
{
    g_autoptr(EVP_CIPHER_CTX) cipher = EVP_CIPHER_CTX_new();
    uint8_t *tag = header + NONCE_BYTES;
    int written;
    return EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), NULL, secret, header, enciphers) == 1 &&
           EVP_CipherUpdate(cipher, NULL, &written, (const uint8_t *)host, (int)strlen(host)) ==
               1 &&
           EVP_CipherUpdate(cipher, to, &written, from, (int)size) == 1 &&
           (enciphers || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, TAG_BYTES, tag) == 1) &&
           EVP_CipherFinal_ex(cipher, to + written, &written) == 1 &&
           (!enciphers || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, TAG_BYTES, tag) == 1);
}

GBytes *host_folder_seal(const Waka__HostFolder *folder, const char *host,
                         const uint8_t secret[JOIN_SECRET_BYTES])
{
    g_autoptr(GBytes) packed = message_pack(folder);
    size_t size;
    const uint8_t *plain = g_bytes_get_data(packed, &size);
    uint8_t *sealed = g_malloc(HEADER_BYTES + size);
    fill_randomly(sealed, NONCE_BYTES);
    if (!run_cipher(true, secret, host, sealed, plain, size, sealed + HEADER_BYTES))
        g_error("OpenSSL cannot encipher");
    return g_bytes_new_take(sealed, HEADER_BYTES + size);
}

const Waka__HostFolder *host_folder_open(const Waka__Invitation *invitation,
                                         const uint8_t secret[JOIN_SECRET_BYTES], GError **error)
{
    ProtobufCBinaryData sealed = invitation->sealed;
    size_t size = MAX(sealed.len, HEADER_BYTES) - HEADER_BYTES;
    g_autofree uint8_t *plain = g_malloc(size);
    const Waka__HostFolder *folder =
        size && run_cipher(false, secret, invitation->host, sealed.data, sealed.data + HEADER_BYTES,
                           size, plain)
            ? message_unpack(&waka__host_folder__descriptor, plain, size)
            : NULL;
    if (!folder)
        (void)fail(error, DENIED, "the join token does not open what the cluster had for %s",
                   invitation->host);
    return folder;
}
