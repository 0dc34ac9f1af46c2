#include "cmd/waka-agent/core/checks.h"

void checks_clear(struct checks *checks)
{
    g_free(checks->fault);
    g_free(checks->reboot_fault);
}

void checks_obey(struct checks *checks, const struct agent_io *io, const Waka__RunList *orders,
                 const char *boot_id)
{
    uint64_t programs = orders->programs ? orders->programs->id : 0;
    if (programs != checks->programs) {
        checks->programs = programs;
        checks->unchecked = true;
        checks->owes_health = false;
        g_clear_pointer(&checks->fault, g_free);
        io->set_programs(io->data, orders->programs);
    }

    bool was_rebooting = checks->is_rebooting;
    checks->is_rebooting = *boot_id && g_str_equal(orders->ends_boot, boot_id);
    g_autoptr(GError) error = NULL;
    if (checks->is_rebooting && !was_rebooting && !io->reboot(io->data, &error))
        checks_set_reboot_fault(checks, error->message);
    if (!checks->is_rebooting)
        g_clear_pointer(&checks->reboot_fault, g_free);
}

/* A fault is repeated, in case an administrator has put the node back in service. */
void checks_set_health(struct checks *checks, const char *fault)
{
    checks->owes_health |= *fault || g_strcmp0(fault, checks->fault) != 0;
    g_free(checks->fault);
    checks->fault = g_strdup(fault);
    checks->unchecked &= *fault != '\0';
}

void checks_set_reboot_fault(struct checks *checks, const char *fault)
{
    g_free(checks->reboot_fault);
    checks->reboot_fault = g_utf8_make_valid(fault, -1);
    checks->owes_reboot_fault = true;
}

void checks_fill_claim(const struct checks *checks, Waka__Register *claim)
{
    claim->unchecked = checks->unchecked;
    claim->checked_programs = checks->fault ? checks->programs : 0;
}

void checks_owe_all(struct checks *checks)
{
    checks->owes_health = checks->fault != NULL;
    checks->owes_reboot_fault = true;
}

bool checks_take_report(struct checks *checks, Waka__Health *health)
{
    waka__health__init(health);
    if (checks->owes_health) {
        checks->owes_health = false;
        health->fault = checks->fault;
        health->programs = checks->programs;
        return true;
    }
    if (!checks->owes_reboot_fault || !checks->reboot_fault)
        return false;
    checks->owes_reboot_fault = false;
    health->reboot_fault = checks->reboot_fault;
    return true;
}
