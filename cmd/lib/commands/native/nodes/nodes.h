/* The commands about nodes, and the requests that they share. */
#pragma once

#include "cmd/lib/cli/cli.h"

/* The names that host lists such as `n[1-4],gpu1` spell. Both arrays end with NULL. */
char **nodes_expand(struct cli *cli, const char *const *lists, GError **error);

/* Waka__NodeView pointers: of the nodes named, or of all if `names` is empty. */
GPtrArray *nodes_fetch(struct cli *cli, char **names, GError **error);

/* The same, holding one page at a time. The view, and what the visitor gets from its own `cli`,
 * last only for that call. */
typedef void node_visitor(struct cli *cli, const Waka__NodeView *view, void *data);
bool nodes_visit(struct cli *cli, char **names, node_visitor *visit, void *data, GError **error);

/* A `note` of NULL leaves the nodes' notes alone. */
bool nodes_change(struct cli *cli, char **names, Waka__ChangeNodes__Service service,
                  const char *note, GError **error);

/* Adds to the error of a request that came after `count` nodes had been changed. */
void nodes_note_partial(size_t count, GError **error);

static inline bool node_is_full(const Waka__NodeView *view)
{
    return view->used->procs >= view->profile->capacity->procs;
}

/* `Idle`, `Running`, `Busy`, `Drain`, `Drained` or `Down`. */
const char *node_maui_state(const Waka__NodeView *view);

/* `a,b,c`. */
const char *node_features(struct cli *cli, const Waka__NodeView *view);

command_runner run_nodes, run_nodes_offline, run_nodes_online, run_nodes_dead, run_nodes_reboot,
    run_nodes_wake, run_nodes_remove;

/* null where the node's hardware is not known. */
json_t *node_hardware_json(const Waka__NodeView *view);
bool nodes_print_hardware(struct cli *cli, char **names, GError **error);
