#include "proto/auth/roots.h"

#include <openssl/err.h>

#include "proto/auth/tls.h"
#include "proto/base/idioms.h"

enum {
    CLUSTER_ID_DIGITS = 32
};

static char *key_digest(const X509 *authority)
{
    const ASN1_BIT_STRING *key = X509_get0_pubkey_bitstr(authority);
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, ASN1_STRING_get0_data(key),
                                       ASN1_STRING_length(key));
}

static void take_root(struct roots *roots, X509 *certificate)
{
    /* A successor has the id as its subject's serialNumber. */
    char inherited[IDENTITY_NAME_MAX + 1];
    g_autofree char *digest = key_digest(certificate);
    certificate_attribute(certificate, NID_serialNumber, inherited);
    g_autofree char *cluster_id = g_strndup(*inherited ? inherited : digest, CLUSTER_ID_DIGITS);
    roots->cluster_id = roots->cluster_id ?: g_strdup(cluster_id);
    if (g_str_equal(cluster_id, roots->cluster_id))
        g_ptr_array_add(roots->certificates, certificate);
    else
        X509_free(certificate);
}

struct roots *roots_load(const char *path, GError **error)
{
    g_autoptr(BIO) file = pem_open(path, error);
    if (!file)
        return NULL;
    g_autoptr(Roots) roots = g_new0(struct roots, 1);
    roots->certificates = g_ptr_array_new_with_free_func((GDestroyNotify)X509_free);
    for (X509 *certificate; (certificate = PEM_read_bio_X509(file, NULL, NULL, NULL));)
        take_root(roots, certificate);
    ERR_clear_error();
    if (roots->certificates->len)
        return g_steal_pointer(&roots);
    return fail_null(error, INVALID, "%s is not a certificate in PEM format", path);
}

void roots_free(struct roots *roots)
{
    if (!roots)
        return;
    g_ptr_array_unref(roots->certificates);
    g_free(roots->cluster_id);
    g_free(roots);
}

X509 *roots_newest(const struct roots *roots)
{
    return roots->certificates->pdata[roots->certificates->len - 1];
}

uint64_t root_id(const X509 *authority)
{
    g_autofree char *digest = key_digest(authority);
    digest[2 * sizeof(uint64_t)] = '\0';
    return g_ascii_strtoull(digest, NULL, 16) | 1;
}

bool roots_contain(const struct roots *roots, uint64_t id)
{
    for (unsigned i = 0; i < roots->certificates->len; i++)
        if (root_id(roots->certificates->pdata[i]) == id)
            return true;
    return false;
}
