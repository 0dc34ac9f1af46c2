/* `waka import`. */
#include "cmd/lib/commands/admin/import/slurm/move.h"
#include "cmd/lib/commands/admin/import/slurm/site.h"
#include "cmd/lib/commands/admin/import/torque/torque.h"

static bool import_torque(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct torque torque = {cli->arena, .server = {"the server"}};
    for (const char **path = arguments->operands; *path; path++)
        if (!torque_read(&torque, cli, *path, error))
            return false;
    if (!torque.nodes.n_items && !torque.queues.n_items && !torque.server.n_attributes)
        return fail(error, INVALID, "there is no node, queue or setting to import");
    struct import_writer writer = import_begin(cli->arena, "Torque");
    torque_write(&torque, &writer);
    return import_print(cli, &writer, error);
}

static bool read_slurm(struct slurm_files *site, const struct arguments *arguments, GError **error)
{
    const char *gres = option_value(arguments, "gres"), *qos = option_value(arguments, "qos");
    const char *topology = option_value(arguments, "topology");
    const char *accounts = option_value(arguments, "accounts");
    return slurm_read_conf(site, SLURM_CONF, arguments->operands[0], error) &&
           (site->nodes.n_items || site->partitions.n_items ||
            fail(error, INVALID, "%s has no node and no partition", arguments->operands[0])) &&
           (!gres || slurm_read_conf(site, GRES_CONF, gres, error)) &&
           (!topology || slurm_read_conf(site, TOPOLOGY_CONF, topology, error)) &&
           (!accounts || slurm_read_dump(site, accounts, error)) &&
           (!qos || slurm_read_qos(site, qos, error));
}

/* Priority and preemption take their attributes first, as the other parts report what is left. */
static bool import_slurm(struct cli *cli, const struct arguments *arguments, GError **error)
{
    struct slurm_files site = {cli, .cluster = {"the cluster"}};
    if (!read_slurm(&site, arguments, error))
        return false;
    struct import_writer writer = import_begin(cli->arena, "Slurm");
    slurm_write_priority(&site, &writer);
    slurm_write_preemption(&site, &writer);
    slurm_write_cluster(&site, &writer);
    slurm_write_partitions(&site, &writer);
    if (site.qos.n_items)
        slurm_write_qos(&site, &writer);
    if (site.root.name)
        slurm_write_accounts(&site, &writer);
    slurm_write_nodes(&site, &writer);
    return import_print(cli, &writer, error);
}

const struct command import_commands[] = {
    {.name = "waka import slurm",
     .operands = "SLURM_CONF",
     .summary = "Turn Slurm's files into configuration; needs no cluster",
     .details = "Whatever cannot be carried over is listed, with its line.",
     .examples =
         "waka import slurm /etc/slurm/slurm.conf --accounts dump.cfg --qos qos.txt > waka.cfg",
     .options =
         (const struct option_spec[]){
             {0, "gres", "FILE", "gres.conf"},
             {0, "topology", "FILE", "topology.conf"},
             {0, "accounts", "FILE", "what `sacctmgr dump CLUSTER` wrote"},
             {0, "qos", "FILE", "what `sacctmgr -P show qos` printed"},
             {0},
         },
     .flags = COMMAND_JSON,
     .run = import_slurm},
    {.name = "waka import slurm-usage",
     .operands = "FILE",
     .summary = "Count Slurm's past runs in fairshare, and charge them to allocations",
     .details =
         "Apply the configuration and make the grants first. No run counts twice, so it can\n"
         "be repeated once Slurm's last jobs have ended. - is standard input.",
     .examples = SACCT_FOR_USAGE " -S 2027-01-01 | waka import slurm-usage -",
     .flags = COMMAND_JSON,
     .run = import_slurm_usage},
    {.name = "waka import slurm-jobs",
     .operands = "SLURM_BIN LIST",
     .summary = "Submit the jobs that wait in Slurm here, as their owners and on hold",
     .details =
         "Run it as root on Slurm's controller. SLURM_BIN is the folder of Slurm's own squeue\n"
         "and scontrol. Each job's old and new id are added to the file LIST, and jobs that\n"
         "are in it are left out. Nothing is changed in Slurm.",
     .examples = "waka import slurm-jobs /usr/bin moved.txt",
     .flags = COMMAND_ON_HOST,
     .run = import_slurm_jobs},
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
