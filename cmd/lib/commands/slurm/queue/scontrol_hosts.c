/* Expanding and folding lists of hosts. None of this needs a cluster. */
#include "cmd/lib/commands/slurm/queue/scontrol.h"
#include "cmd/lib/commands/slurm/text/ids.h"
#include "proto/base/idioms.h"

enum {
    HOST_FILE_BYTES_MAX = 16 << 20
};

bool scontrol_show_hostnames(struct scontrol *scontrol, const char *const *words, GError **error)
{
    struct cli *cli = scontrol->cli;
    const char *list =
        *words ?: cli_getenv(cli, "SLURM_JOB_NODELIST") ?: cli_getenv(cli, "SLURM_NODELIST");
    if (!list)
        return fail_usage(error, "host list is empty: give one, or run this in a job");
    char **names = slurm_hosts_parse(cli->arena, list, error);
    for (char **name = names; name && *name; name++)
        cli_print(cli, "%s\n", *name);
    return names;
}

static bool print_folded(struct cli *cli, const char *list, bool sorts, GError **error)
{
    if (!list)
        return fail_usage(error, "give a list of hosts, or the whole path of a file of them");
    if (*list == '/') {
        GBytes *file = cli_read(cli, list, HOST_FILE_BYTES_MAX, error);
        if (!file)
            return false;
        list = arena_text(cli->arena, binary_of_bytes(file));
    }
    char **names = slurm_hosts_parse(cli->arena, list, error);
    if (names)
        cli_print(
            cli, "%s\n",
            (sorts ? slurm_hosts : slurm_hosts_in_order)(cli->arena, names, g_strv_length(names)));
    return names;
}

bool scontrol_show_hostlist(struct scontrol *scontrol, const char *const *words, GError **error)
{
    return print_folded(scontrol->cli, *words, false, error);
}

bool scontrol_show_sorted_hostlist(struct scontrol *scontrol, const char *const *words,
                                   GError **error)
{
    return print_folded(scontrol->cli, *words, true, error);
}
