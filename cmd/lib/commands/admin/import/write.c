/* From Torque's attributes to Waka's. Each is carried over, is known to be needless, or is
 * reported. */
#include <string.h>

#include "cmd/lib/commands/admin/import/torque.h"
#include "sched/config/config.h"
#include "sched/text/units.h"

struct writer {
    struct torque *torque;
    struct arena *arena;
    GString *text;
    const char *subject; /* Such as "queue batch". */
};

static void lose(struct writer *writer, struct torque_attribute *attribute, const char *why)
{
    struct unsupported_setting loss = {attribute->place,
                                       arena_printf(writer->arena, "%s %s = %s", writer->subject,
                                                    attribute->name, attribute->value),
                                       why};
    if (!attribute->is_taken)
        arena_append(writer->arena, writer->torque, losses, loss);
    attribute->is_taken = true;
}

static struct torque_attribute *take(const struct torque_object *object, const char *name)
{
    struct torque_attribute *attribute = attribute_of(object, name);
    if (attribute)
        attribute->is_taken = true;
    return attribute;
}

static bool is_true(const struct torque_attribute *attribute)
{
    return attribute && *attribute->value && strchr("TtYy1", *attribute->value);
}

/* Each returns a value as the configuration spells it, or NULL if it cannot. */
typedef const char *converter(struct arena *arena, const char *value);

static const char *as_count(struct arena *arena, const char *value)
{
    return g_ascii_string_to_unsigned(value, 10, 1, INT32_MAX, NULL, NULL) ? value : NULL;
}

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
    return as_count(arena, value) ? arena_printf(arena, "gpus:%s", value) : NULL;
}

static const char *as_path(struct arena *arena, const char *value)
{
    return *value == '/' && !strpbrk(value, " #") ? value : NULL;
}

struct mapping {
    const char *torque; /* One that ends in a dot or an underscore is a prefix. */
    const char *waka;   /* What goes before the value. */
    converter *convert;
    const char *usual; /* Without `waka`: the value that Waka has anyway, or "*" for any. */
    const char *why;   /* Any other value is lost. */
};

#define NEEDLESS(name)                                                                             \
    {                                                                                              \
        name, .usual = "*"                                                                         \
    }
#define LOST(name, reason)                                                                         \
    {                                                                                              \
        name, .why = (reason)                                                                      \
    }

static const struct mapping resource_mappings[] = {
    {"resources_default.walltime", " DEFAULT.WCLIMIT=", as_duration},
    {"resources_default.mem", " DEFAULT.MEM=", as_size},
    {"resources_default.pmem", " DEFAULT.PMEM=", as_size},
    {"resources_default.neednodes", " DEFAULT.FEATURES=", as_names},
    {"resources_max.walltime", " MAX.WCLIMIT=", as_duration},
    {"resources_max.nodect", " MAX.NODE=", as_count},
    {"resources_max.nodes", " MAX.NODE=", as_count},
    {"resources_max.procct", " MAX.PROC=", as_count},
    {"resources_max.procs", " MAX.PROC=", as_count},
    {"resources_max.ncpus", " MAX.PROC=", as_count},
    {"resources_max.mem", " MAX.MEM=", as_size},
    {"resources_max.pmem", " MAX.PMEM=", as_size},
    {"resources_min.walltime", " MIN.WCLIMIT=", as_duration},
    {"resources_min.nodect", " MIN.NODE=", as_count},
    {"resources_min.nodes", " MIN.NODE=", as_count},
    {"resources_min.procct", " MIN.PROC=", as_count},
    {"resources_min.procs", " MIN.PROC=", as_count},
    {"resources_min.ncpus", " MIN.PROC=", as_count},
    {"resources_min.mem", " MIN.MEM=", as_size},
    {0},
};

#define ONE_BY_DEFAULT(name)                                                                       \
    {                                                                                              \
        "resources_default." name,                                                                 \
            .usual = "1", .why = "a job that asks for no size gets one processor; see DEFAULT.TPN" \
    }

static const struct mapping shared_mappings[] = {
    ONE_BY_DEFAULT("nodes"),
    ONE_BY_DEFAULT("nodect"),
    ONE_BY_DEFAULT("ncpus"),
    ONE_BY_DEFAULT("procs"),
    LOST("resources_", "Waka has no such default or bound"),
    LOST("max_queuable", "give each class a MAXSUBMITJOBS"),
    {0},
};

static const struct mapping queue_mappings[] = {
    {"max_running", " MAXJOB=", as_count},
    {"max_user_run", " MAXJOBPERUSER=", as_count},
    {"max_queuable", " MAXSUBMITJOBS=", as_count},
    {"max_user_queuable", " MAXSUBMITJOBS[USER]=", as_count},
    {"priority", .usual = "0", .why = "give the class a PRIORITY, and set CLASSWEIGHT"},
    {"started", .usual = "true",
     .why = "its jobs will start; a quota of 0 slots would keep them waiting"},
    LOST("keep_completed", "KEEPCOMPLETED is one setting for all classes"),
    LOST("kill_delay", "JOBKILLDELAY is one setting for all classes"),
    NEEDLESS("route_held_jobs"),
    NEEDLESS("route_waiting_jobs"),
    NEEDLESS("route_retry_time"),
    NEEDLESS("route_lifetime"),
    NEEDLESS("acl_group_sloppy"),
    {0},
};

static const struct mapping node_mappings[] = {
    {"np", " PROCS=", as_count},
    {"gpus", .usual = "0"},
    {"gpus", " GRES=", as_gpus},
    {"properties", " FEATURES=", as_names},
    {"state", .usual = "free", .why = "`waka nodes offline` takes a node out of service"},
    NEEDLESS("ntype"),
    NEEDLESS("status"),
    NEEDLESS("mom_"),
    NEEDLESS("gpu_status"),
    {0},
};

static const struct mapping server_mappings[] = {
    {"max_user_queuable", "\nUSERCFG[DEFAULT] MAXSUBMITJOBS=", as_count},
    {"keep_completed", "\nKEEPCOMPLETED ", as_duration},
    {"kill_delay", "\nJOBKILLDELAY ", as_duration},
    {"next_job_number", .usual = "0"},
    {"next_job_number", "\nSCHEDCFG[waka] MINJOBID=", as_count},
    {"max_user_run", "\nUSERCFG[DEFAULT] MAXJOB=", as_count},
    {"max_group_run", "\nGROUPCFG[DEFAULT] MAXJOB=", as_count},
    {"sendmail_path", "\nMAILPROGRAM ", as_path},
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
    LOST("submit_hosts", "a host may submit if it has an agent or a replica"),
    LOST("mail_", "the mail program chooses the sender and the domain, and Waka the wording"),
    NEEDLESS("acl_hosts"),
    NEEDLESS("acl_users"),
    NEEDLESS("log_"),
    NEEDLESS("scheduler_iteration"),
    NEEDLESS("node_check_rate"),
    NEEDLESS("node_ping_rate"),
    NEEDLESS("tcp_"),
    NEEDLESS("mom_job_sync"),
    NEEDLESS("job_stat_rate"),
    NEEDLESS("poll_jobs"),
    NEEDLESS("job_start_timeout"),
    NEEDLESS("moab_array_compatible"),
    NEEDLESS("pbs_version"),
    NEEDLESS("server_name"),
    NEEDLESS("min_threads"),
    NEEDLESS("max_threads"),
    NEEDLESS("timeout_for_"),
    NEEDLESS("allow_node_submit"),
    {0},
};

static bool names(const struct mapping *mapping, const struct torque_attribute *attribute)
{
    bool is_prefix = strchr("._", mapping->torque[strlen(mapping->torque) - 1]);
    return is_prefix ? g_str_has_prefix(attribute->name, mapping->torque)
                     : g_str_equal(attribute->name, mapping->torque);
}

static void put(struct writer *writer, struct torque_attribute *attribute, const char *waka,
                converter *convert)
{
    const char *value = convert(writer->arena, attribute->value);
    if (value)
        g_string_append_printf(writer->text, "%s%s", waka, value);
    else
        lose(writer, attribute, "Waka cannot take that value");
    attribute->is_taken = true;
}

static void map_one(struct writer *writer, struct torque_attribute *attribute,
                    const struct mapping *mappings)
{
    for (const struct mapping *mapping = mappings; mapping->torque && !attribute->is_taken;
         mapping++) {
        if (!names(mapping, attribute))
            continue;
        if (mapping->waka)
            put(writer, attribute, mapping->waka, mapping->convert);
        else if (mapping->usual && (*mapping->usual == '*' ||
                                    g_ascii_strcasecmp(mapping->usual, attribute->value) == 0))
            attribute->is_taken = true;
        else if (mapping->why)
            lose(writer, attribute, mapping->why);
    }
}

static void map_rest(struct writer *writer, const struct torque_object *object,
                     const struct mapping *own)
{
    for (size_t i = 0; i < object->n_attributes; i++) {
        map_one(writer, object->attributes[i], own);
        map_one(writer, object->attributes[i], shared_mappings);
        lose(writer, object->attributes[i], "Waka has nothing like it");
    }
}

/* Queues */

/* The server's defaults and bounds apply wherever a queue that runs jobs has none. Where several of
 * Torque's resources are one of Waka's, the first in the table stands. */
static void write_resources(struct writer *writer, const struct torque_object *queue, bool routes)
{
    const char *written = "";
    for (const struct mapping *mapping = resource_mappings; mapping->torque; mapping++) {
        struct torque_attribute *own = attribute_of(queue, mapping->torque);
        struct torque_attribute *attribute =
            own || routes ? own : attribute_of(&writer->torque->server, mapping->torque);
        if (attribute && g_str_equal(written, mapping->waka)) {
            lose(writer, attribute, "another of its resources has set the same bound");
        } else if (attribute) {
            put(writer, attribute, mapping->waka, mapping->convert);
            written = mapping->waka;
        }
    }
}

static void write_access(struct writer *writer, const struct torque_object *queue, const char *kind,
                         const char *waka)
{
    struct torque_attribute *list =
        attribute_of(queue, arena_printf(writer->arena, "acl_%ss", kind));
    bool enabled = is_true(take(queue, arena_printf(writer->arena, "acl_%s_enable", kind)));
    if (list && enabled && as_names(writer->arena, list->value)) {
        put(writer, list, waka, as_names);
    } else if (enabled) {
        /* Closed is the safer mistake. */
        g_string_append(writer->text, " DISABLED=TRUE");
        if (list)
            lose(writer, list, "only plain names can be listed, so the class is DISABLED");
    } else if (list) {
        list->is_taken = true;
    }
}

/* With its access list off, Maui and Moab take a queue's hosts for the nodes that it may use. */
static void write_hosts(struct writer *writer, const struct torque_object *queue)
{
    struct torque_attribute *hosts = attribute_of(queue, "acl_hosts");
    bool restricts_submission = is_true(take(queue, "acl_host_enable"));
    if (hosts && restricts_submission)
        lose(writer, hosts, "a class is open to every host that may submit");
    else if (hosts)
        put(writer, hosts, " HOSTLIST=", as_names);
}

static bool has_queue(const struct torque *torque, const char *name)
{
    return torque->queues.of_name && g_hash_table_contains(torque->queues.of_name, name);
}

/* A route with nowhere to lead must not become a class that runs jobs. */
static void write_route(struct writer *writer, const struct torque_object *queue)
{
    struct torque_attribute *route = attribute_of(queue, "route_destinations");
    g_auto(GStrv) destinations = g_strsplit(route ? route->value : "", ",", -1);
    unsigned count = 0;
    for (char **name = destinations; route && *name; name++) {
        if (has_queue(writer->torque, g_strstrip(*name)))
            g_string_append_printf(writer->text, "%s%s", count++ ? "," : " ROUTE=", *name);
        else
            lose(writer, route, "only those that are queues of this server are kept");
    }
    take(queue, "route_destinations");
    if (!count)
        g_string_append(writer->text, " DISABLED=TRUE");
}

static void write_queue(struct writer *writer, const struct torque_object *queue)
{
    writer->subject = arena_printf(writer->arena, "queue %s", queue->name);
    g_string_append_printf(writer->text, "CLASSCFG[%s]", queue->name);
    size_t bare = writer->text->len;
    const struct torque_attribute *type = take(queue, "queue_type");
    bool routes = type && g_ascii_tolower(*type->value) == 'r';
    if (routes)
        write_route(writer, queue);
    write_resources(writer, queue, routes);
    write_access(writer, queue, "user", " REQUIREDUSERLIST=");
    write_access(writer, queue, "group", " REQUIREDGROUPLIST=");
    write_hosts(writer, queue);
    if (is_true(take(queue, "from_route_only")))
        g_string_append(writer->text, " ROUTEDONLY=TRUE");
    if (!is_true(take(queue, "enabled")) && !strstr(writer->text->str + bare, " DISABLED="))
        g_string_append(writer->text, " DISABLED=TRUE");
    map_rest(writer, queue, queue_mappings);
    g_string_append(writer->text, writer->text->len > bare ? "\n" : " DISABLED=FALSE\n");
}

static void write_queues(struct writer *writer)
{
    struct torque *torque = writer->torque;
    g_string_append(writer->text, "\n# Queues\n");
    for (size_t i = 0; i < torque->queues.n_items; i++)
        write_queue(writer, torque->queues.items[i]);
    if (torque->queues.n_items && !has_queue(torque, DEFAULT_CLASS))
        g_string_append(writer->text, "# Waka always has this class; Torque did not.\n"
                                      "CLASSCFG[" DEFAULT_CLASS "] DISABLED=TRUE\n");
    if (strstr(writer->text->str, " HOSTLIST="))
        g_string_append(writer->text,
                        "# HOSTLIST is meant as Waka reads it.\nMAUIWARNINGS FALSE\n");
}

/* The server */

/* Root needs no line: it is ADMIN1 on every replica. */
static void write_admins(struct writer *writer, const char *torque_name, const char *waka)
{
    struct torque_attribute *list = attribute_of(&writer->torque->server, torque_name);
    const char *users = list ? as_names(writer->arena, list->value) : NULL;
    if (!users)
        return;
    g_autofree char *words = g_strdelimit(g_strdup(users), ",", ' ');
    g_string_append_printf(writer->text, "\n%s %s", waka, words);
    lose(writer, list,
         "the users are kept, but count only on a replica until ADMINHOSTS names more hosts");
}

static void write_server(struct writer *writer)
{
    const struct torque_object *server = &writer->torque->server;
    writer->subject = "server";
    g_string_append(writer->text, "\n# The server");
    struct torque_attribute *usual = attribute_of(server, "default_queue");
    if (usual && has_queue(writer->torque, usual->value))
        put(writer, usual, "\nDEFAULTCLASS ", as_names);
    else if (usual)
        lose(writer, usual, "there is no such queue");
    write_admins(writer, "managers", "ADMIN1");
    write_admins(writer, "operators", "ADMIN2");
    if (take(server, "acl_roots"))
        g_string_append(writer->text, "\nALLOWROOTJOBS TRUE");
    const struct torque_attribute *domain = attribute_of(server, "mail_domain");
    if (domain && g_str_equal(domain->value, "never"))
        take(server, "mail_domain"), take(server, "sendmail_path");
    else if (!attribute_of(server, "sendmail_path"))
        g_string_append(writer->text, "\nMAILPROGRAM DEFAULT");
    for (const struct mapping *mapping = resource_mappings; mapping->torque; mapping++)
        take(server, mapping->torque);
    map_rest(writer, server, server_mappings);
    g_string_append_c(writer->text, '\n');
}

static void write_nodes(struct writer *writer)
{
    g_string_append(writer->text, "\n# Nodes. Each appears once its agent connects.\n");
    for (size_t i = 0; i < writer->torque->nodes.n_items; i++) {
        const struct torque_object *node = writer->torque->nodes.items[i];
        writer->subject = arena_printf(writer->arena, "node %s", node->name);
        g_string_append_printf(writer->text, "NODECFG[%s]%s", node->name,
                               attribute_of(node, "np") ? "" : " PROCS=1");
        map_rest(writer, node, node_mappings);
        g_string_append_c(writer->text, '\n');
    }
}

const char *torque_write(struct torque *torque)
{
    struct writer writer = {torque, torque->arena, g_string_new("# Imported from Torque.\n")};
    if (torque->queues.n_items)
        write_queues(&writer);
    if (torque->server.n_attributes)
        write_server(&writer);
    if (torque->nodes.n_items)
        write_nodes(&writer);
    return arena_keep(torque->arena, g_string_free(writer.text, false), g_free);
}
