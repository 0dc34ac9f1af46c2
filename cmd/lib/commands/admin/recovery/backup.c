/* `waka backup`. */
#include <inttypes.h>

#include "cmd/lib/commands/admin/recovery/backup_file.h"
#include "cmd/lib/commands/admin/recovery/commands.h"
#include "cmd/lib/history/export.h"

/* Not through cli_call(), which would keep every slice in memory. */
static const Waka__Reply *fetch_slice(const struct cli *cli, Waka__ReadBackup *wanted,
                                      GError **error)
{
    declare_request(request, recovery, backup, wanted);
    /* It is from one replica's copy, so an agent passes it on regardless. */
    request.stale = true;
    scoped_message const Waka__Reply *reply = cli->call(cli->data, &request, error);
    if (reply && reply->status == WAKA__STATUS__STATUS_OK)
        return message_ref(reply);
    if (reply)
        g_set_error_literal(error, WAKA_ERROR, reply->status, reply->message);
    return NULL;
}

static bool check_content(const Waka__ReadBackup *wanted, const Waka__BackupSlice *slice,
                          GError **error)
{
    return wanted->offset || wanted->content != WAKA__READ_BACKUP__CONTENT__CONTENT_ALL ||
           history_export_begins(slice->data.data, slice->data.len) ||
           fail(error, UNSUPPORTED,
                "this replica is too old to put history and accounting into a backup; upgrade "
                "it, or take a backup --without-history");
}

static bool download(struct cli *cli, struct backup_writer *writer, Waka__ReadBackup *wanted,
                     uint64_t *index, GError **error)
{
    for (;;) {
        scoped_message const Waka__Reply *reply = fetch_slice(cli, wanted, error);
        const Waka__BackupSlice *slice = reply ? reply->recovery->backup : NULL;
        if (!slice || !check_content(wanted, slice, error) ||
            !backup_writer_add(writer, slice->data.data, slice->data.len, error))
            return false;
        if (!*wanted->id)
            wanted->id = arena_printf(cli->arena, "%s", slice->id);
        wanted->offset += slice->data.len;
        *index = slice->index;
        if (slice->last)
            return backup_writer_finish(writer, error);
    }
}

static bool take_backup(struct cli *cli, const char *path, bool with_history, GError **error)
{
    /* The index of a read, so that the backup holds all that was acknowledged before now. */
    const Waka__Reply *reply = ask_for_report(cli, error);
    struct backup_writer *writer =
        reply ? backup_writer_new(cli->arena, path, reply->now_s, with_history, error) : NULL;
    if (!writer)
        return false;
    Waka__ReadBackup wanted = WAKA__READ_BACKUP__INIT;
    wanted.from_index = reply->index;
    wanted.content = with_history ? WAKA__READ_BACKUP__CONTENT__CONTENT_ALL
                                  : WAKA__READ_BACKUP__CONTENT__CONTENT_STATE;
    uint64_t index = 0;
    if (!download(cli, writer, &wanted, &index, error))
        return false;
    g_autofree char *size = g_format_size(wanted.offset);
    if (cli->json)
        cli_print_json(cli, json_pack("{so sI sI sI}", "file", json_text(path), "taken_s",
                                      (json_int_t)reply->now_s, "index", (json_int_t)index,
                                      "state_bytes", (json_int_t)wanted.offset));
    else
        cli_print(cli, "Wrote %s: the cluster %s at index %" PRIu64 " (%s).\n", path,
                  reply->cluster_name, index, size);
    return true;
}

static bool check_backup(struct cli *cli, const char *path, GError **error)
{
    int64_t taken_s;
    g_autoptr(GBytes) image = backup_file_read(path, &taken_s, error);
    if (!image)
        return false;
    bool has_history = backup_has_history(image);
    if (cli->json)
        cli_print_json(cli, json_pack("{so sI sI sb}", "file", json_text(path), "taken_s",
                                      (json_int_t)taken_s, "state_bytes",
                                      (json_int_t)g_bytes_get_size(image), "history", has_history));
    else
        cli_print(cli, "%s is whole: %s, %s history.\n", path, backup_source(cli, taken_s),
                  has_history ? "with" : "without");
    return true;
}

const char *backup_source(struct cli *cli, int64_t taken_s)
{
    g_autoptr(GDateTime) taken = g_date_time_new_from_unix_utc(taken_s);
    g_autofree char *text = taken ? g_date_time_format_iso8601(taken) : NULL;
    return arena_printf(cli->arena, "a backup taken %s", text ?: "at an unknown time");
}

bool run_backup(struct cli *cli, const struct arguments *arguments, GError **error)
{
    const char *path = arguments->operands[0];
    if (g_str_equal(path, "-"))
        return fail_usage(error, "a backup cannot go through a pipe: name a file, and copy that");
    if (option_given(arguments, "check"))
        return check_backup(cli, path, error);
    return take_backup(cli, path, !option_given(arguments, "without-history"), error);
}
