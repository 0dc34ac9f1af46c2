/* `waka import torque`. */
#include "cmd/lib/commands/admin/import/torque.h"
#include "proto/base/idioms.h"
#include "sched/config/config.h"
#include "sched/config/parse.h"

enum {
    FILE_BYTES_MAX = 16 << 20
};

static void print_json(struct cli *cli, const struct torque *torque, const char *text)
{
    json_t *losses = json_array();
    for (size_t i = 0; i < torque->n_losses; i++) {
        const struct unsupported_setting *loss = &torque->losses[i];
        json_array_append_new(losses,
                              json_pack("{so so ss}", "place", json_text(loss->place), "setting",
                                        json_text(loss->setting), "why", loss->why));
    }
    cli_print_json(cli,
                   json_pack("{so so}", "config", json_text(text), "not_carried_over", losses));
}

/* The losses stay with the file, and are seen even when it is redirected. */
static void print_text(struct cli *cli, const struct torque *torque, const char *text)
{
    cli_print(cli, "%s%s", text,
              torque->n_losses ? "\n# Not carried over, or only in part:\n" : "");
    for (size_t i = 0; i < torque->n_losses; i++) {
        const struct unsupported_setting *loss = &torque->losses[i];
        const char *line = cli_one_line(
            cli, arena_printf(cli->arena, "%s: %s: %s", loss->place, loss->setting, loss->why));
        cli_print(cli, "#   %s\n", line);
        if (!cli->columns)
            cli_warn(cli, "not carried over: %s", line);
    }
}

static bool import_torque(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct torque torque = {cli->arena, .server = {"the server"}};
    for (const char **operand = arguments->operands; *operand; operand++) {
        const char *path = g_str_equal(*operand, "-") ? NULL : *operand;
        GBytes *bytes = cli_read(cli, path, FILE_BYTES_MAX, error);
        if (!bytes || !torque_read(&torque, path ?: "standard input", bytes, error))
            return false;
    }
    if (!torque.nodes.n_items && !torque.queues.n_items && !torque.server.n_attributes)
        return fail(error, INVALID, "there is no node, queue or setting to import");
    const char *text = torque_write(&torque);
    g_autoptr(Config) config = config_of_text(text);
    if (!config_is_sound(config, error))
        return fail_within(error, "the result would not be accepted: ");
    (cli->json ? print_json : print_text)(cli, &torque, text);
    return true;
}

const struct command import_commands[] = {
    {.name = "waka import torque",
     .operands = "FILE...",
     .summary = "Turn Torque's nodes and queues into configuration; needs no cluster",
     .details =
         "A FILE is server_priv/nodes or the output of qmgr -c 'print server'; - is standard\n"
         "input. Whatever cannot be carried over is listed.",
     .examples = "qmgr -c 'print server' | waka import torque - server_priv/nodes > torque.cfg",
     .flags = COMMAND_JSON,
     .run = import_torque},
    {0},
};
