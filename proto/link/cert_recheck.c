/* The open TLS links of this process, so that each can be ended when its peer loses our trust. */
#include "proto/link/internal.h"

static GQueue open_links;

void review_add(struct link *link)
{
    link->among_reviewed.data = link;
    g_queue_push_tail_link(&open_links, &link->among_reviewed);
}

void review_remove(struct link *link)
{
    if (g_steal_pointer(&link->among_reviewed.data))
        g_queue_unlink(&open_links, &link->among_reviewed);
}

/* Not link_refuse(), which would tell a client that its requests in flight had no effect. It learns
 * the reason when it connects again. */
void links_review(void)
{
    for (GList *each = open_links.head, *next; each; each = next) {
        struct link *link = each->data;
        next = each->next;
        g_autoptr(GError) error = NULL;
        if (credentials_check_peer(link->credentials, &link->peer, &error))
            continue;
        g_message("closed the connection with %s: %s", link->name, error->message);
        link_fail(link, error);
    }
}
