/* From Torque's attributes to Waka's. */
#include <string.h>

#include "cmd/lib/commands/admin/import/torque/torque.h"
#include "sched/config/config.h"
#include "sched/text/units.h"

static const char *as_duration(struct arena *arena, const char *value)
{
    int64_t duration_s;
    return duration_parse(value, &duration_s, NULL)
               ? arena_keep(arena, duration_format_hours(duration_s), g_free)
               : NULL;
}

static const char *as_size(struct arena *arena, const char *value)
{
    uint64_t size_mb;
    return size_parse(value, BARE_BYTES, &size_mb, NULL) && size_mb
               ? arena_keep(arena, size_format(size_mb), g_free)
               : NULL;
}

/* Of `ann@host,bob`, the names. */
static const char *as_names(struct arena *arena, const char *value)
{
    g_auto(GStrv) names = g_strsplit_set(value, ",:", -1);
    for (char **name = names; *name; name++) {
        *strchrnul(*name, '@') = '\0';
        if (!is_plain_name(g_strstrip(*name)))
            return NULL;
    }
    return *names ? arena_keep(arena, g_strjoinv(",", names), g_free) : NULL;
}

static const char *as_gpus(struct arena *arena, const char *value)
{
    return import_as_count(arena, value) ? arena_printf(arena, "gpus:%s", value) : NULL;
}

static const struct import_mapping resource_mappings[] = {
    {"resources_default.walltime", " DEFAULT.WCLIMIT=", as_duration},
    {"resources_default.mem", " DEFAULT.MEM=", as_size},
    {"resources_default.pmem", " DEFAULT.PMEM=", as_size},
    {"resources_default.neednodes", " DEFAULT.FEATURES=", as_names},
    {"resources_max.walltime", " MAX.WCLIMIT=", as_duration},
    {"resources_max.nodect", " MAX.NODE=", import_as_count},
    {"resources_max.nodes", " MAX.NODE=", import_as_count},
    {"resources_max.procct", " MAX.PROC=", import_as_count},
    {"resources_max.procs", " MAX.PROC=", import_as_count},
    {"resources_max.ncpus", " MAX.PROC=", import_as_count},
    {"resources_max.mem", " MAX.MEM=", as_size},
    {"resources_max.pmem", " MAX.PMEM=", as_size},
    {"resources_min.walltime", " MIN.WCLIMIT=", as_duration},
    {"resources_min.nodect", " MIN.NODE=", import_as_count},
    {"resources_min.nodes", " MIN.NODE=", import_as_count},
    {"resources_min.procct", " MIN.PROC=", import_as_count},
    {"resources_min.procs", " MIN.PROC=", import_as_count},
    {"resources_min.ncpus", " MIN.PROC=", import_as_count},
    {"resources_min.mem", " MIN.MEM=", as_size},
    {0},
};

static const struct import_mapping shared_mappings[] = {
    {"resources_default.nodes resources_default.nodect resources_default.ncpus "
     "resources_default.procs",
     .usual = "1", .why = "a job that asks for no size gets one processor; see DEFAULT.TPN"},
    {"resources_*", .why = "Waka has no such default or bound"},
    {"max_queuable", .why = "give each class a MAXSUBMITJOBS"},
    {0},
};

static const struct import_mapping queue_mappings[] = {
    {"max_running", " MAXJOB=", import_as_count},
    {"max_user_run", " MAXJOBPERUSER=", import_as_count},
    {"max_queuable", " MAXSUBMITJOBS=", import_as_count},
    {"max_user_queuable", " MAXSUBMITJOBS[USER]=", import_as_count},
    {"priority", .usual = "0", .why = "give the class a PRIORITY, and set CLASSWEIGHT"},
    {"keep_completed", .why = "KEEPCOMPLETED is one setting for all classes"},
    {"kill_delay", .why = "JOBKILLDELAY is one setting for all classes"},
    {"route_held_jobs route_waiting_jobs route_retry_time route_lifetime acl_group_sloppy",
     .usual = "*"},
    {0},
};

static const struct import_mapping node_mappings[] = {
    {"np", " PROCS=", import_as_count},
    {"gpus", .usual = "0"},
    {"gpus", " GRES=", as_gpus},
    {"properties", " FEATURES=", as_names},
    {"state", .usual = "free", .why = "`waka nodes offline` takes a node out of service"},
    {"ntype status mom_* gpu_status", .usual = "*"},
    {0},
};

static const struct import_mapping server_mappings[] = {
    {"max_user_queuable", "\nUSERCFG[DEFAULT] MAXSUBMITJOBS=", import_as_count},
    {"keep_completed", "\nKEEPCOMPLETED ", as_duration},
    {"kill_delay", "\nJOBKILLDELAY ", as_duration},
    {"next_job_number", .usual = "0"},
    {"next_job_number", "\nSCHEDCFG[waka] MINJOBID=", import_as_count},
    {"max_user_run", "\nUSERCFG[DEFAULT] MAXJOB=", import_as_count},
    {"max_group_run", "\nGROUPCFG[DEFAULT] MAXJOB=", import_as_count},
    {"sendmail_path", "\nMAILPROGRAM ", import_as_path},
    {"scheduling", .usual = "true", .why = "`schedctl -p` pauses the scheduler"},
    {"query_other_jobs", .usual = "true",
     .why = "everybody sees every job, though not its script or paths"},
    {"auto_node_np", .usual = "false",
     .why = "delete PROCS= from NODECFG to use what each agent finds"},
    {"acl_host_enable", .usual = "false",
     .why = "a host may submit if it has an agent or a replica"},
    {"acl_user_enable", .usual = "false", .why = "give each class a REQUIREDUSERLIST"},
    {"owner_purge", .usual = "false", .why = "no job is purged before its end is confirmed"},
    {"nppcu", .usual = "1"},
    {"submit_hosts", .why = "a host may submit if it has an agent or a replica"},
    {"mail_*", .why = "the mail program chooses the sender and the domain, and Waka the wording"},
    {"acl_hosts acl_users log_* scheduler_iteration node_check_rate node_ping_rate tcp_* "
     "mom_job_sync job_stat_rate poll_jobs job_start_timeout moab_array_compatible "
     "pbs_version server_name min_threads max_threads timeout_for_* allow_node_submit",
     .usual = "*"},
    {0},
};

static void map_rest(struct import_writer *writer, const struct foreign_object *object,
                     const struct import_mapping *own)
{
    import_map(writer, object, own);
    import_map_rest(writer, object, shared_mappings);
}

/* Queues */

/* The server's defaults and bounds apply wherever a queue that runs jobs has none. Where several of
 * Torque's resources are one of Waka's, the first in the table stands. */
static void write_resources(struct import_writer *writer, const struct torque *torque,
                            const struct foreign_object *queue, bool routes)
{
    const char *written = "";
    for (const struct import_mapping *mapping = resource_mappings; mapping->names; mapping++) {
        struct foreign_attribute *own = attribute_of(queue, mapping->names);
        struct foreign_attribute *attribute =
            own || routes ? own : attribute_of(&torque->server, mapping->names);
        if (attribute && g_str_equal(written, mapping->waka)) {
            import_lose(writer, attribute, "another of its resources has set the same bound");
        } else if (attribute) {
            import_put(writer, attribute, mapping->waka, mapping->convert);
            written = mapping->waka;
        }
    }
}

static void write_access(struct import_writer *writer, const struct foreign_object *queue,
                         const char *kind, const char *waka)
{
    struct foreign_attribute *list =
        attribute_of(queue, arena_printf(writer->arena, "acl_%ss", kind));
    bool enabled = attribute_is_true(
        attribute_take(queue, arena_printf(writer->arena, "acl_%s_enable", kind)));
    if (list && enabled && as_names(writer->arena, list->value)) {
        import_put(writer, list, waka, as_names);
    } else if (enabled) {
        /* Closed is the safer mistake. */
        g_string_append(writer->text, " DISABLED=TRUE");
        if (list)
            import_lose(writer, list, "only plain names can be listed, so the class is DISABLED");
    } else if (list) {
        list->is_taken = true;
    }
}

/* With its access list off, Maui and Moab take a queue's hosts for the nodes that it may use. */
static void write_hosts(struct import_writer *writer, const struct foreign_object *queue)
{
    struct foreign_attribute *hosts = attribute_of(queue, "acl_hosts");
    bool restricts_submission = attribute_is_true(attribute_take(queue, "acl_host_enable"));
    if (hosts && restricts_submission)
        import_lose(writer, hosts, "a class is open to every host that may submit");
    else if (hosts)
        import_put(writer, hosts, " HOSTLIST=", as_names);
}

/* A route with nowhere to lead must not become a class that runs jobs. */
static void write_route(struct import_writer *writer, const struct torque *torque,
                        const struct foreign_object *queue)
{
    struct foreign_attribute *route = attribute_of(queue, "route_destinations");
    g_auto(GStrv) destinations = g_strsplit(route ? route->value : "", ",", -1);
    unsigned count = 0;
    for (char **name = destinations; route && *name; name++) {
        if (object_named(&torque->queues, g_strstrip(*name)))
            import_write(writer, "%s%s", count++ ? "," : " ROUTE=", *name);
        else
            import_lose(writer, route, "only those that are queues of this server are kept");
    }
    attribute_take(queue, "route_destinations");
    if (!count)
        g_string_append(writer->text, " DISABLED=TRUE");
}

static void write_queue(struct import_writer *writer, const struct torque *torque,
                        const struct foreign_object *queue)
{
    writer->subject = arena_printf(writer->arena, "queue %s", queue->name);
    import_write(writer, "CLASSCFG[%s]", queue->name);
    size_t bare = writer->text->len;
    const struct foreign_attribute *type = attribute_take(queue, "queue_type");
    bool routes = type && g_ascii_tolower(*type->value) == 'r';
    if (routes)
        write_route(writer, torque, queue);
    write_resources(writer, torque, queue, routes);
    write_access(writer, queue, "user", " REQUIREDUSERLIST=");
    write_access(writer, queue, "group", " REQUIREDGROUPLIST=");
    write_hosts(writer, queue);
    const struct foreign_attribute *started = attribute_take(queue, "started");
    if (started && !attribute_is_true(started))
        import_write(writer, " STOPPED=TRUE");
    if (attribute_is_true(attribute_take(queue, "from_route_only")))
        g_string_append(writer->text, " ROUTEDONLY=TRUE");
    if (!attribute_is_true(attribute_take(queue, "enabled")) &&
        !strstr(writer->text->str + bare, " DISABLED="))
        g_string_append(writer->text, " DISABLED=TRUE");
    map_rest(writer, queue, queue_mappings);
    g_string_append(writer->text, writer->text->len > bare ? "\n" : " DISABLED=FALSE\n");
}

static void write_queues(struct import_writer *writer, const struct torque *torque)
{
    g_string_append(writer->text, "\n# Queues\n");
    for_each_object (queue, &torque->queues)
        write_queue(writer, torque, queue);
    if (!object_named(&torque->queues, DEFAULT_CLASS))
        g_string_append(writer->text, "# Waka always has this class; Torque did not.\n"
                                      "CLASSCFG[" DEFAULT_CLASS "] DISABLED=TRUE\n");
    if (strstr(writer->text->str, " HOSTLIST="))
        g_string_append(writer->text,
                        "# HOSTLIST is meant as Waka reads it.\nMAUIWARNINGS FALSE\n");
}

/* The server */

/* Root needs no line: it is ADMIN1 on every replica. */
static void write_admins(struct import_writer *writer, const struct torque *torque,
                         const char *torque_name, const char *waka)
{
    struct foreign_attribute *list = attribute_of(&torque->server, torque_name);
    const char *users = list ? as_names(writer->arena, list->value) : NULL;
    if (!users)
        return;
    g_autofree char *words = g_strdelimit(g_strdup(users), ",", ' ');
    import_write(writer, "\n%s %s", waka, words);
    import_lose(
        writer, list,
        "the users are kept, but count only on a replica until ADMINHOSTS names more hosts");
}

static void write_server(struct import_writer *writer, const struct torque *torque)
{
    const struct foreign_object *server = &torque->server;
    writer->subject = "server";
    g_string_append(writer->text, "\n# The server");
    struct foreign_attribute *usual = attribute_of(server, "default_queue");
    if (usual && object_named(&torque->queues, usual->value))
        import_put(writer, usual, "\nDEFAULTCLASS ", as_names);
    else if (usual)
        import_lose(writer, usual, "there is no such queue");
    write_admins(writer, torque, "managers", "ADMIN1");
    write_admins(writer, torque, "operators", "ADMIN2");
    if (attribute_take(server, "acl_roots"))
        g_string_append(writer->text, "\nALLOWROOTJOBS TRUE");
    const struct foreign_attribute *domain = attribute_of(server, "mail_domain");
    if (domain && g_str_equal(domain->value, "never"))
        attribute_take(server, "mail_domain"), attribute_take(server, "sendmail_path");
    else if (!attribute_of(server, "sendmail_path"))
        g_string_append(writer->text, "\nMAILPROGRAM DEFAULT");
    for (const struct import_mapping *mapping = resource_mappings; mapping->names; mapping++)
        attribute_take(server, mapping->names);
    map_rest(writer, server, server_mappings);
    g_string_append_c(writer->text, '\n');
}

static void write_nodes(struct import_writer *writer, const struct torque *torque)
{
    g_string_append(writer->text, "\n# Nodes. Each appears once its agent connects.\n");
    for_each_object (node, &torque->nodes) {
        writer->subject = arena_printf(writer->arena, "node %s", node->name);
        import_write(writer, "NODECFG[%s]%s", node->name,
                     attribute_of(node, "np") ? "" : " PROCS=1");
        map_rest(writer, node, node_mappings);
        g_string_append_c(writer->text, '\n');
    }
}

void torque_write(const struct torque *torque, struct import_writer *writer)
{
    if (torque->queues.n_items)
        write_queues(writer, torque);
    if (torque->server.n_attributes)
        write_server(writer, torque);
    if (torque->nodes.n_items)
        write_nodes(writer, torque);
}
