/* Ends the open links whose peers have lost our trust, as by a revocation. */
#include "proto/link/internal.h"

/* Not link_refuse(), which would tell a client that its requests in flight had no effect. It learns
 * the reason when it connects again. */
void links_review(void)
{
    for (GList *each = open_tls_links.head, *next; each; each = next) {
        struct link *link = each->data;
        next = each->next;
        g_autoptr(GError) error = NULL;
        if (credentials_check_peer(link->credentials, &link->peer, &error))
            continue;
        g_message("closed the connection with %s: %s", link->name, error->message);
        link_fail(link, error);
    }
}
