/* A Slurm site's files, on their way to becoming configuration.
 *
 *   read_conf.c         slurm.conf, gres.conf and topology.conf, which have one grammar
 *   read_accounting.c   `sacctmgr dump`, and tables such as `sacctmgr -P show qos`
 *   the other files     each write one part of the configuration
 *
 * An error names its line. */
#pragma once

#include "cmd/lib/commands/admin/import/writer.h"

struct slurm_files {
    struct cli *cli;
    struct foreign_object cluster;
    /* Each has what the DEFAULT lines before it said. A node's name is a host list. */
    struct foreign_objects nodes, partitions;
    struct foreign_objects node_sets, switches;
    struct foreign_objects devices; /* The lines of gres.conf. */
    struct foreign_objects others;  /* Lines such as DownNodes, which are only reported. */

    struct foreign_object root; /* The cluster's own association; no name if there is no dump. */
    struct foreign_objects accounts; /* Parents first. The attribute Parent is unset below root. */
    struct foreign_objects members;  /* A user in the account that its attribute Parent names. */
    struct foreign_objects qos;
};

enum slurm_file {
    SLURM_CONF,
    GRES_CONF,
    TOPOLOGY_CONF
};

bool slurm_read_conf(struct slurm_files *site, enum slurm_file kind, const char *path,
                     GError **error);
bool slurm_read_dump(struct slurm_files *site, const char *path, GError **error);
bool slurm_read_qos(struct slurm_files *site, const char *path, GError **error);

/* Gives each row of what `sacct -P` or `sacctmgr -P` printed to `take`, with an attribute for each
 * cell that is not empty. The row lasts only for that call, and its text for the command. `columns`
 * are the headings that it must have, and `example` a command that prints them. */
struct table_reading {
    const char *columns, *example;
    bool (*take)(void *data, const struct foreign_object *row, GError **error);
    void *data;
};

bool slurm_read_table(struct cli *cli, const char *path, struct table_reading table,
                      GError **error);

void slurm_write_cluster(const struct slurm_files *site, struct import_writer *writer);
void slurm_write_nodes(const struct slurm_files *site, struct import_writer *writer);
void slurm_write_partitions(const struct slurm_files *site, struct import_writer *writer);
void slurm_write_accounts(const struct slurm_files *site, struct import_writer *writer);
void slurm_write_qos(const struct slurm_files *site, struct import_writer *writer);
void slurm_write_priority(const struct slurm_files *site, struct import_writer *writer);
void slurm_write_preemption(const struct slurm_files *site, struct import_writer *writer);

/* The lowest of each limit that any association has, as a struct slurm_limits has its amounts. With
 * `of_qos_too`, or any QOS. */
GTree *slurm_lowest_limits(const struct slurm_files *site, struct import_writer *writer,
                           bool of_qos_too);

/* The processors of each node of a NodeName line. */
uint64_t slurm_node_procs(const struct foreign_object *node);

/* Whether those are threads, of which a core has several. */
bool slurm_node_counts_threads(const struct foreign_object *node);

/* A Nodes value, which may name node sets, as one of Waka's host lists. */
const char *slurm_node_list(const struct slurm_files *site, const char *text);
