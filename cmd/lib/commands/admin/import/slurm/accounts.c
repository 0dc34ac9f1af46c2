/* Associations become accounts and their members, and the QOS list QOSCFG lines.
 *
 * An association's limits on each user and job are defaults for those below it, which may raise
 * them. In Waka every level binds. So they are written only on the accounts that have members. */
#include <inttypes.h>
#include <string.h>

#include "cmd/lib/commands/admin/import/slurm/limits.h"
#include "cmd/lib/commands/admin/import/slurm/site.h"
#include "cmd/lib/commands/admin/import/slurm/values.h"
#include "proto/base/idioms.h"
#include "sched/config/table.h"

/* What `Fairshare=parent` is in a dump. */
#define PARENTS_SHARE "2147483647 parent"

enum {
    NAMES_ON_A_LINE = 50
};

struct account_import {
    const struct slurm_files *site;
    struct import_writer *writer;
    struct arena *arena;
    GHashTable *members_of_account, *associations_of_user; /* Lists of objects. */
    GHashTable *qos_of_account;                            /* Lists with commas. */
};

static GPtrArray *list_in(struct arena *arena, GHashTable *lists, const char *name)
{
    GPtrArray *list = g_hash_table_lookup(lists, name) ?: arena_list(arena);
    g_hash_table_insert(lists, (char *)name, list);
    return list;
}

static const char *parent_of(const struct foreign_object *association)
{
    return attribute_text(association, "Parent", "root");
}

/* QOS */

/* Its QOS replace those above it, or with `+` and `-` change them. */
static const char *qos_of(const struct account_import *import, const struct foreign_object *object)
{
    const char *above = g_hash_table_lookup(import->qos_of_account, parent_of(object)) ?: "normal";
    const struct foreign_attribute *own = attribute_take(object, "QOS QosLevel");
    if (!own || !*own->value)
        return above;
    char **changes = import_split(import->arena, own->value);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    if (*changes && strchr("+-", **changes))
        for (char **name = import_split(import->arena, above); *name; name++)
            if (!g_strv_contains((const char **)changes, arena_printf(import->arena, "-%s", *name)))
                g_strv_builder_add(names, *name);
    for (char **change = changes; *change; change++)
        if (**change != '-' && is_plain_name(*change + (**change == '+')))
            g_strv_builder_add(names, *change + (**change == '+'));
    g_auto(GStrv) list = g_strv_builder_end(names);
    return arena_keep(import->arena, g_strjoinv(",", list), g_free);
}

static bool has_normal(const char *names)
{
    return slurm_list_has(&(struct foreign_attribute){.value = names}, "normal");
}

static bool inherits_default(const struct slurm_files *site, const struct foreign_object *object)
{
    while ((object = object_named(&site->accounts, parent_of(object))))
        if (attribute_of(object, "DefaultQOS"))
            return true;
    return attribute_of(&site->root, "DefaultQOS");
}

/* Without a default of its own, one with a single QOS has that. The last resort is `normal`. */
static void write_qos_access(const struct account_import *import,
                             const struct foreign_object *object, const char *names)
{
    if (attribute_of(object, "QOS QosLevel") && *names)
        import_write(import->writer, " QLIST=%s^", names);
    struct foreign_attribute *usual = attribute_of(object, "DefaultQOS");
    import_put(import->writer, usual, " QDEF=", slurm_as_name);
    if (usual || !attribute_of(object, "QOS QosLevel"))
        return;
    if (is_plain_name(names))
        import_write(import->writer, " QDEF=%s", names);
    else if (has_normal(names) && !inherits_default(import->site, object))
        import_write(import->writer, " QDEF=normal");
}

static void write_root(const struct account_import *import)
{
    const struct foreign_object *root = &import->site->root;
    const char *names = qos_of(import, root);
    g_hash_table_insert(import->qos_of_account, "root", (char *)names);
    const char *usual = attribute_text(root, "DefaultQOS", has_normal(names) ? "normal" : names);
    if (*names)
        import_write(import->writer, "SYSCFG QLIST=%s%s%s\n", names,
                     is_plain_name(usual) ? " QDEF=" : "", is_plain_name(usual) ? usual : "");
    /* Slurm refuses such a job too. It would be under the limits of none of its owner's QOS. */
    import_write(import->writer, "SUBMITCFG[needs-qos] IF=\"qos=DEFAULT\" REFUSE=\"Invalid qos "
                                 "specification: you have no default QOS, so name one\"\n");
    import->writer->subject = "cluster";
    import_map_rest(import->writer, root,
                    (const struct import_mapping[]){{"Fairshare Max*", .usual = "*"}, {0}});
}

/* Accounts */

static const char *as_shares(struct arena *arena, const char *value)
{
    return g_str_equal(value, "0") ? value : import_as_count(arena, value);
}

static void write_shares(struct import_writer *writer, const struct foreign_object *object,
                         const char *before)
{
    struct foreign_attribute *shares = attribute_take(object, "Fairshare Share Shares");
    if (shares && names_include(PARENTS_SHARE, shares->value))
        import_lose(writer, shares, "it has one share of its own, and is ranked by its own use");
    else if (shares && !g_str_equal(shares->value, "1"))
        import_put(writer, shares, before, as_shares);
}

static void report_budget(struct import_writer *writer, const struct foreign_object *account)
{
    struct foreign_attribute *budget = attribute_of(account, "GrpTRESMins");
    const char *kept = slurm_list_has(budget, "billing=*") ? "billing=*" : "cpu=*";
    for (char **each = import_split(writer->arena, budget ? budget->value : ""); *each; each++) {
        guint64 minutes;
        if (names_include(kept, *each) &&
            g_ascii_string_to_unsigned(strchr(*each, '=') + 1, 10, 0, INT64_MAX, &minutes, NULL))
            import_lose(writer, budget,
                        arena_printf(writer->arena, "run `waka allocation grant %s %" PRIu64 "`",
                                     account->name, minutes / 60));
        else
            import_lose(writer, budget,
                        "an account has one budget, of charge-hours; CHARGERATE says what counts");
    }
}

static const struct import_mapping association_verdicts[] = {
    {"Description Organization Parent Comment", .usual = "*"},
    {"Priority", .usual = "0",
     .why = "give the account or user a PRIORITY, and set ACCOUNTWEIGHT or USERWEIGHT"},
    {"Partition", .why = "this member may use every partition that is open to the account"},
    {"GrpTRESMins GrpWall GrpTRESRunMins",
     .why = "only an account has a budget, of charge-hours; see `waka allocation`"},
    {0},
};

/* Each resource of a list such as `cpu=8,node=1` is inherited by itself. */
static void inherit_resources(struct arena *arena, struct foreign_attribute *own, const char *above)
{
    for (char **each = import_split(arena, above); *each; each++) {
        const char *like = arena_printf(arena, "%.*s=*", (int)strcspn(*each, "="), *each);
        if (!slurm_list_has(own, like))
            own->value = arena_printf(arena, "%s,%s", own->value, *each);
    }
}

static void inherit_limits(const struct account_import *import, struct foreign_object *account)
{
    const struct foreign_object *above =
        object_named(&import->site->accounts, parent_of(account)) ?: &import->site->root;
    for (size_t i = 0; i < above->n_attributes; i++) {
        struct foreign_attribute limit = *above->attributes[i];
        limit.is_taken = false;
        struct foreign_attribute *own = attribute_of(account, limit.name);
        if (!own && names_include("Max*", limit.name))
            attribute_set(import->arena, account, limit, false, NULL);
        else if (own && names_include("MaxTRES*", limit.name))
            inherit_resources(import->arena, own, limit.value);
    }
}

/* The limits on each user and job that are written on the accounts above the association. */
static void note_limits_above(const struct account_import *import, struct slurm_limits *above,
                              const struct foreign_object *association)
{
    const struct foreign_object *account = association;
    while ((account = object_named(&import->site->accounts, parent_of(account))))
        if (g_hash_table_contains(import->members_of_account, account->name))
            slurm_limits_note(above, account, "Max*");
}

GTree *slurm_lowest_limits(const struct slurm_files *site, struct import_writer *writer,
                           bool of_qos_too)
{
    struct slurm_limits lowest = slurm_limits_begin(writer, NULL);
    slurm_limits_note(&lowest, &site->root, "Max*");
    const struct foreign_objects *kinds[] = {&site->accounts, &site->members, &site->qos};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds) - !of_qos_too; i++)
        for_each_object (object, kinds[i])
            slurm_limits_note(&lowest, object, "Max* Grp*");
    return lowest.amounts;
}

static void write_members(const struct account_import *import, const char *account)
{
    const GPtrArray *members = g_hash_table_lookup(import->members_of_account, account);
    for (unsigned i = 0; members && i < members->len; i++) {
        if (i % NAMES_ON_A_LINE == 0)
            import_write(import->writer, "ACCOUNTCFG[%s] MEMBERULIST=", account);
        bool ends_line = (i + 1) % NAMES_ON_A_LINE == 0 || i + 1 == members->len;
        import_write(import->writer, "%s%s", ((struct foreign_object *)members->pdata[i])->name,
                     ends_line ? "\n" : ",");
    }
}

static void write_account(const struct account_import *import, struct foreign_object *account)
{
    struct import_writer *writer = import->writer;
    writer->subject = arena_printf(import->arena, "account %s", account->name);
    slurm_report_renaming(writer, account);
    import_write(writer, "ACCOUNTCFG[%s]", account->name);
    import_put(writer, attribute_of(account, "Parent"), " PARENT=", slurm_as_name);
    size_t before_shares = writer->text->len;
    write_shares(writer, account, " SHARES=");
    if (writer->text->len == before_shares)
        import_write(writer, " SHARES=1");
    const char *qos = qos_of(import, account);
    g_hash_table_insert(import->qos_of_account, (char *)account->name, (char *)qos);
    write_qos_access(import, account, qos);

    inherit_limits(import, account);
    struct foreign_object binding = {0};
    bool has_members = g_hash_table_contains(import->members_of_account, account->name);
    for (size_t i = 0; i < account->n_attributes; i++) {
        if (has_members || !names_include("Max*", account->attributes[i]->name))
            arena_append(import->arena, &binding, attributes, account->attributes[i]);
    }
    struct slurm_limits limits = slurm_limits_begin(writer, NULL);
    struct slurm_limits above = slurm_limits_begin(writer, NULL);
    note_limits_above(import, &above, account);
    limits.replaced = above.amounts;
    slurm_limits_add_totals(&limits, &binding);
    slurm_limits_add_per_job(&limits, &binding);
    slurm_limits_write(&limits);
    report_budget(writer, account);
    import_map_rest(writer, &binding, association_verdicts);
    import_write(writer, "\n");
    write_members(import, account->name);
}

/* Users */

/* Begins a line, which end_line() takes back if nothing was added to it. */
static size_t begin_line(struct import_writer *writer, const char *block, const char *name)
{
    size_t start = writer->text->len;
    import_write(writer, "%s[%s]", block, name);
    return start;
}

static void end_line(struct import_writer *writer, size_t start)
{
    if (strchr(writer->text->str + start, ' '))
        import_write(writer, "\n");
    else
        g_string_truncate(writer->text, start);
}

/* Whether all of a user's associations have the same, or none of them has any. */
static bool agree(const GPtrArray *all, const char *names)
{
    const struct foreign_attribute *first = attribute_of(all->pdata[0], names);
    for (unsigned i = 1; i < all->len; i++) {
        const struct foreign_attribute *other = attribute_of(all->pdata[i], names);
        if (g_strcmp0(first ? first->value : NULL, other ? other->value : NULL) != 0 ||
            (first && strpbrk(first->value, "+-") == first->value))
            return false;
    }
    return true;
}

/* Waka keeps QOS and limits on one job for a user, and not for a user in one account. */
static void write_user(const struct account_import *import, const GPtrArray *all)
{
    struct import_writer *writer = import->writer;
    const struct foreign_object *first = all->pdata[0];
    size_t start = begin_line(writer, "USERCFG", first->name);
    if (all->len > 1)
        import_put(writer, attribute_of(first, "DefaultAccount"), " ADEF=", slurm_as_name);
    bool has_qos = agree(all, "QOS QosLevel") && agree(all, "DefaultQOS");
    bool has_limits = agree(all, "MaxTRES MaxTRESPerJob") && agree(all, "MaxWall*");
    if (has_qos)
        write_qos_access(import, first, qos_of(import, first));
    struct slurm_limits limits = slurm_limits_begin(writer, NULL);
    struct slurm_limits above = slurm_limits_begin(writer, NULL);
    limits.replaced = above.amounts;
    for (unsigned i = 0; i < all->len; i++) {
        if (attribute_of(all->pdata[i], "Max*"))
            note_limits_above(import, &above, all->pdata[i]);
        if (has_qos) {
            attribute_take(all->pdata[i], "QOS QosLevel");
            attribute_take(all->pdata[i], "DefaultQOS");
        }
        if (has_limits)
            slurm_limits_add_per_job(&limits, all->pdata[i]);
    }
    slurm_limits_write(&limits);
    end_line(writer, start);
}

static void write_managers(struct import_writer *writer, const struct foreign_object *member)
{
    for (char **account = import_split(writer->arena, attribute_text(member, "Coordinator", ""));
         *account; account++)
        if (is_plain_name(*account))
            import_write(writer, "ACCOUNTCFG[%s] MANAGERS=%s\n", *account, member->name);
}

static void write_member(const struct account_import *import, const struct foreign_object *member)
{
    static const struct import_mapping verdicts[] = {
        {"DefaultAccount AdminLevel Coordinator", .usual = "*"},
        {"QOS QosLevel DefaultQOS MaxTRES MaxTRESPerJob MaxWall*",
         .why = "it differs between the user's accounts, so those of each account count"},
        {0},
    };
    struct import_writer *writer = import->writer;
    writer->subject = arena_printf(import->arena, "user %s in %s", member->name, parent_of(member));
    const GPtrArray *all = g_hash_table_lookup(import->associations_of_user, member->name);
    if (member == all->pdata[0]) {
        write_user(import, all);
        write_managers(writer, member);
    }

    size_t start = begin_line(writer, "ACCOUNTCFG", parent_of(member));
    write_shares(writer, member, arena_printf(import->arena, " SHARES[USER:%s]=", member->name));
    struct slurm_limits limits = slurm_limits_begin(writer, member->name);
    slurm_limits_add_totals(&limits, member);
    slurm_limits_write(&limits);
    end_line(writer, start);
    import_map(writer, member, verdicts);
    import_map_rest(writer, member, association_verdicts);
}

/* Root is an administrator already, and in Slurm's own account. */
static bool is_implied(const struct foreign_object *member)
{
    return g_str_equal(member->name, "root") && g_str_equal(parent_of(member), "root");
}

/* Slurm has an association for each partition of a user's. */
static bool is_member(const GPtrArray *associations, const char *account)
{
    for (unsigned i = 0; i < associations->len; i++)
        if (g_str_equal(parent_of(associations->pdata[i]), account))
            return true;
    return false;
}

/* A level is one line, as a second would replace it. */
static void write_level(const struct account_import *import, const char *key, const char *levels)
{
    struct import_writer *writer = import->writer;
    size_t start = writer->text->len;
    import_write(writer, "%s", key);
    for_each_object (member, &import->site->members) {
        const GPtrArray *all = g_hash_table_lookup(import->associations_of_user, member->name);
        struct foreign_attribute *level = attribute_of(member, "AdminLevel");
        if (!all || member != all->pdata[0] || !slurm_list_has(level, levels))
            continue;
        import_write(writer, " %s", member->name);
        writer->subject = arena_printf(import->arena, "user %s", member->name);
        import_lose(writer, level, "it counts only on a replica until ADMINHOSTS names more hosts");
    }
    end_line(writer, start);
}

void slurm_write_accounts(const struct slurm_files *site, struct import_writer *writer)
{
    struct arena *arena = writer->arena;
    struct account_import import = {site,
                                    writer,
                                    arena,
                                    arena_table(arena, g_str_hash, g_str_equal),
                                    arena_table(arena, g_str_hash, g_str_equal),
                                    arena_table(arena, g_str_hash, g_str_equal)};
    for_each_object (member, &site->members) {
        if (is_implied(member))
            continue;
        GPtrArray *associations = list_in(arena, import.associations_of_user, member->name);
        if (!is_member(associations, parent_of(member)))
            g_ptr_array_add(list_in(arena, import.members_of_account, parent_of(member)), member);
        g_ptr_array_add(associations, member);
    }
    import_write(writer, "\n# Accounts\n");
    write_root(&import);
    if (g_hash_table_contains(import.members_of_account, "root"))
        write_account(&import, &(struct foreign_object){"root"});
    for_each_object (account, &site->accounts)
        write_account(&import, account);
    for_each_object (member, &site->members)
        if (!is_implied(member))
            write_member(&import, member);
    write_level(&import, "ADMIN1", "Admin*");
    write_level(&import, "ADMIN2", "Operator");
}

/* The QOS list */

static const char *as_factor(struct arena *arena, const char *value)
{
    char *end, text[G_ASCII_DTOSTR_BUF_SIZE];
    double factor = g_ascii_strtod(value, &end);
    return *end || !(factor >= 0 && factor <= 1000)
               ? NULL
               : arena_printf(arena, "%s", g_ascii_formatd(text, sizeof text, "%.3f", factor));
}

void slurm_write_qos(const struct slurm_files *site, struct import_writer *writer)
{
    static const struct import_mapping mappings[] = {
        {"UsageFactor", .usual = "1 1.0 1.000000"},
        {"UsageFactor", " CHARGEFACTOR=", as_factor},
        {"Name ID Description Descr", .usual = "*"},
        {"Flags", .usual = "DenyOnLimit", .why = "see QFLAGS for what a QOS may override"},
        {"MinTRES MinTRESPerJob", .why = "a SUBMITCFG rule can refuse smaller jobs"},
        {"MaxTRESPA MaxJobsPA MaxSubmitPA",
         .why = "a QOS limits each user or group, not each account"},
        {0},
    };
    import_write(writer, "\n# QOS\n");
    GTree *replaced = slurm_lowest_limits(site, writer, false);
    for_each_object (qos, &site->qos) {
        writer->subject = arena_printf(writer->arena, "QOS %s", qos->name);
        size_t start = begin_line(writer, "QOSCFG", qos->name);
        struct slurm_limits limits = slurm_limits_begin(writer, NULL);
        limits.replaced = replaced;
        slurm_report_renaming(writer, qos);
        slurm_limits_add_totals(&limits, qos);
        slurm_limits_add_per_job(&limits, qos);
        slurm_limits_write(&limits);
        import_map_rest(writer, qos, mappings);
        end_line(writer, start);
    }
}
