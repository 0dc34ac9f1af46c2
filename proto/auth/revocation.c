#include "proto/auth/revocation.h"

#include <string.h>

#include "proto/message.h"

bool revocation_covers(const Waka__Revocation *revocation, const char *codes, int64_t issued_s)
{
    if (!revocation)
        return false;
    if (revocation->removed)
        return true;
    size_t length = strlen(revocation->codes);
    if (length < REVOCATION_CODE_DIGITS)
        return issued_s <= revocation->revoked_s;
    return !strstr(codes, revocation->codes + length - REVOCATION_CODE_DIGITS);
}

const Waka__Revocation *revocation_find(const Waka__Revocations *list, Waka__Revocation__Kind kind,
                                        const char *name)
{
    for (size_t i = 0; list && i < list->n_revocations; i++)
        if (list->revocations[i]->kind == kind && g_str_equal(list->revocations[i]->name, name))
            return list->revocations[i];
    return NULL;
}

const Waka__Revocations *revocations_load(const char *path)
{
    g_autofree char *packed = NULL;
    size_t size;
    return g_file_get_contents(path, &packed, &size, NULL)
               ? message_unpack(&waka__revocations__descriptor, packed, size)
               : NULL;
}

bool revocations_are_news(const Waka__Revocations *sent, const Waka__Revocations *known)
{
    if (!known)
        return sent->n_revocations > 0;
    if (sent->incarnation != known->incarnation)
        return sent->incarnation > known->incarnation;
    return sent->index >= known->index && !message_equal(sent, known);
}

bool revocations_save(const Waka__Revocations *list, const char *path, GError **error)
{
    g_autoptr(GBytes) packed = message_pack(list);
    return g_file_set_contents(path, g_bytes_get_data(packed, NULL) ?: "",
                               (gssize)g_bytes_get_size(packed), error);
}
