/* Lint of standing reservations: whom they admit, and whether they hold anything. */
#include "sched/config/accounts.h"
#include "sched/config/acl.h"
#include "sched/config/table.h"
#include "sched/rules/config/linter.h"
#include "sched/text/hostlist.h"

/* The attribute of each type of entry that names a credential. */
static const char *const list_names[] = {"USERLIST", "GROUPLIST", "ACCOUNTLIST", "CLASSLIST",
                                         "QOSLIST"};

struct lint_subject {
    struct linter *linter;
    const struct standing_reservation *standing;
    const Waka__Acl *acl;
};

/* The setting of that attribute, or else one that stands for the reservation's first line. */
static struct setting place_of(const struct lint_subject *subject, const char *attribute)
{
    const struct setting *setting =
        record_find(subject->linter->config, "SRCFG", subject->standing->name, attribute);
    const struct standing_draft *draft = (const struct standing_draft *)subject->standing;
    return setting ? *setting : (struct setting){.line = draft->line};
}

#define advise_at(subject, attribute, kind, ...)                                                   \
    remark((subject)->linter->config, place_of(subject, attribute).line, REMARK_##kind, __VA_ARGS__)

static bool is_named(const Waka__AclEntry *entry)
{
    return entry->type <= ACL_TYPE(QOS) && !entry->inverted;
}

static bool is_plain(const Waka__AclEntry *entry)
{
    return !entry->denies && !entry->required;
}

/* Whether every job that matches `narrow` matches `wide`. */
static bool covers(const struct config *config, const Waka__AclEntry *wide,
                   const Waka__AclEntry *narrow)
{
    return is_named(wide) && is_named(narrow) && wide->type == narrow->type &&
           (g_str_equal(wide->name, narrow->name) || g_str_equal(wide->name, "ALL") ||
            (wide->type == ACL_TYPE(ACCOUNT) &&
             account_is_listed(config, narrow->name, (const char *[]){wide->name, NULL})));
}

/* A job has one credential of each kind, though its owner may be in several groups. */
static bool exclude_each_other(const struct config *config, const Waka__AclEntry *left,
                               const Waka__AclEntry *right)
{
    return is_named(left) && is_named(right) && left->type == right->type &&
           !covers(config, left, right) && !covers(config, right, left);
}

/* The entry that refuses every job that matches `entry`, if there is one. */
static const Waka__AclEntry *obstacle_to(const struct config *config, const Waka__Acl *acl,
                                         const Waka__AclEntry *entry)
{
    for (size_t i = 0; i < acl->n_entries; i++) {
        const Waka__AclEntry *other = acl->entries[i];
        if (other->denies ? covers(config, other, entry)
                          : other->required && entry->type != ACL_TYPE(GROUP) &&
                                exclude_each_other(config, other, entry))
            return other;
    }
    return NULL;
}

/* An entry that leaves no job a way in, or NULL. */
static const Waka__AclEntry *closing_entry(const struct config *config, const Waka__Acl *acl)
{
    const Waka__AclEntry *obstacle_to_plain = NULL;
    bool has_open_plain = false;
    for (size_t i = 0; i < acl->n_entries; i++) {
        const Waka__AclEntry *entry = acl->entries[i];
        if (entry->denies && is_named(entry) && g_str_equal(entry->name, "ALL"))
            return entry;
        const Waka__AclEntry *obstacle = entry->denies ? NULL : obstacle_to(config, acl, entry);
        if (entry->required && obstacle)
            return obstacle;
        if (is_plain(entry)) {
            has_open_plain |= !obstacle;
            obstacle_to_plain = obstacle;
        }
    }
    return has_open_plain ? NULL : obstacle_to_plain;
}

static bool has_plain_entry(const Waka__Acl *acl)
{
    for (size_t i = 0; i < acl->n_entries; i++)
        if (is_plain(acl->entries[i]))
            return true;
    return false;
}

static void lint_entry(const struct lint_subject *subject, const Waka__AclEntry *entry,
                       const char *attribute)
{
    struct setting place = place_of(subject, attribute);
    if (entry->type == ACL_TYPE(QOS))
        lint_qos(subject->linter, &place, entry->name);
    if (entry->type == ACL_TYPE(ACCOUNT) && !entry->denies)
        lint_favoured_account(subject->linter, &place, entry->name);
    if (entry->type == ACL_TYPE(QOS) && g_str_equal(entry->name, DEFAULT_NAME))
        lint_warn(subject->linter, &place, "no job matches QOS DEFAULT in an ACL");
    if (entry->type == ACL_TYPE(CLASS) && !g_str_equal(entry->name, "ALL") &&
        !config_has_class(subject->linter->config, entry->name))
        lint_warn(subject->linter, &place, "no job can be in class %s, which has no CLASSCFG line",
                  entry->name);
}

static void lint_acl(const struct lint_subject *subject)
{
    const Waka__Acl *acl = subject->acl;
    const char *name = subject->standing->name;
    const Waka__AclEntry *closing = closing_entry(subject->linter->config, acl);
    g_autofree char *culprit = closing ? acl_entry_format(closing) : NULL;
    if (acl->n_entries == 0)
        advise_at(subject, "", WARNING, "the ACL of %s is empty, so it admits nobody", name);
    else if (closing)
        advise_at(subject, list_names[closing->type], WARNING,
                  "the ACL of %s admits nobody: no job can pass both %s and the rest", name,
                  culprit);
    else if (!has_plain_entry(acl))
        advise_at(
            subject, "", MAUI,
            "%s admits every job that passes its * and ! entries; Maui wanted a plain one too",
            name);
    for (size_t i = 0; i < acl->n_entries; i++) {
        const Waka__AclEntry *entry = acl->entries[i];
        if (is_named(entry))
            lint_entry(subject, entry, list_names[entry->type]);
        if (entry->type == ACL_TYPE(JOB_ATTRIBUTE) && !names_include("PREEMPTEE", entry->name))
            advise_at(subject, "JOBATTRLIST", UNSUPPORTED,
                      "no job has the attribute %s: the only one is PREEMPTEE", entry->name);
    }
}

static bool admits_only(const struct config *config, const Waka__Acl *acl,
                        const Waka__AclEntry *owner)
{
    bool has_other_plain = false;
    for (size_t i = 0; i < acl->n_entries; i++) {
        const Waka__AclEntry *entry = acl->entries[i];
        if (entry->required && !entry->denies && covers(config, owner, entry))
            return true;
        has_other_plain |= is_plain(entry) && !covers(config, owner, entry);
    }
    return has_plain_entry(acl) && !has_other_plain;
}

static bool shuts_out(const struct config *config, const Waka__Acl *acl,
                      const Waka__AclEntry *owner)
{
    bool has_way_in = acl->n_entries && !has_plain_entry(acl);
    for (size_t i = 0; i < acl->n_entries; i++)
        has_way_in |=
            is_plain(acl->entries[i]) && !exclude_each_other(config, acl->entries[i], owner);
    return !has_way_in || obstacle_to(config, acl, owner);
}

static void lint_owner(const struct lint_subject *subject)
{
    const Waka__AclEntry *owner = subject->standing->owner;
    bool preempts = subject->standing->flags & RESERVATION_FLAG(OWNERPREEMPT);
    if (owner)
        lint_entry(subject, owner, "OWNER");
    if (owner && shuts_out(subject->linter->config, subject->acl, owner))
        advise_at(subject, "OWNER", WARNING,
                  "the ACL does not admit the owner, and OWNER grants no access: add %s=%s",
                  list_names[owner->type], owner->name);
    if (preempts && !owner)
        advise_at(subject, "FLAGS", WARNING, "OWNERPREEMPT has no effect without an OWNER");
    else if (preempts && admits_only(subject->linter->config, subject->acl, owner))
        advise_at(subject, "FLAGS", WARNING,
                  "OWNERPREEMPT has no effect: only the owner is admitted, so there is nobody to "
                  "preempt. To let guests in as a last resort, add USERLIST=ALL- before the "
                  "owner's entry");
}

static void lint_task_count(const struct lint_subject *subject)
{
    const struct standing_reservation *standing = subject->standing;
    const Waka__Task *task = standing->task;
    bool holds_procs = !task || task->all_procs || (task->resources && task->resources->procs);
    if (!standing->task_count && standing->hosts && place_of(subject, "TASKCOUNT").key)
        advise_at(subject, "TASKCOUNT", SUSPECT, "TASKCOUNT=0 reserves all that the hosts hold");
    if (!standing->task_count || !holds_procs)
        return;
    g_auto(GStrv) names =
        standing->hosts ? hostlist_expand(hostlist_text(standing->hosts), NULL) : NULL;
    if (standing->hosts && (!names || g_strv_length(names) > standing->task_count))
        advise_at(subject, "TASKCOUNT", MAUI,
                  "TASKCOUNT is a total, but Maui took up to that many tasks on every listed host");
    if (!place_of(subject, "ACCESS").key && subject->linter->config->standing->len > 1)
        advise_at(subject, "TASKCOUNT", NOTE,
                  "without ACCESS it keeps clear of other reservations; in Maui it did not");
}

static void lint_resources(const struct lint_subject *subject)
{
    const struct standing_reservation *standing = subject->standing;
    struct setting hosts = place_of(subject, "HOSTLIST");
    struct setting features = place_of(subject, "NODEFEATURES");
    struct setting resources = place_of(subject, "RESOURCES");
    if (standing->hosts)
        lint_hosts(subject->linter, &hosts, standing->hosts);
    else if (!standing->task_count)
        advise_at(subject, "", WARNING, "%s reserves nothing: it needs a HOSTLIST or a TASKCOUNT",
                  standing->name);
    if (standing->features)
        lint_features(subject->linter, &features, standing->features);
    const Waka__Resources *shape = standing->task ? standing->task->resources : NULL;
    for (size_t i = 0; shape && i < shape->n_gres; i++)
        lint_gres(subject->linter, &resources, shape->gres[i], standing->task_count);
    lint_task_count(subject);
}

void lint_standing(struct linter *linter, const struct standing_reservation *standing)
{
    struct lint_subject subject = {linter, standing, standing->acl};
    lint_acl(&subject);
    lint_owner(&subject);
    lint_resources(&subject);
}
