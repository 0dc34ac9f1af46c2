#include "cmd/lib/sim/html_report.h"

#include "cmd/lib/web/files.h"

static void drop_json(void *value)
{
    json_decref(value);
}

json_t *figures_keep(struct cli *cli, json_t *figures)
{
    return arena_keep(cli->arena, figures, drop_json);
}

/* A module with a data: URL has no folder, so it imports the others by their bare names. */
static char *data_url(const struct page_file *file)
{
    g_autoptr(GString) text = g_string_new_len((const char *)file->bytes, (gssize)file->size);
    g_string_replace(text, "from \"./", "from \"", 0);
    g_autofree char *encoded = g_base64_encode((const guchar *)text->str, text->len);
    return g_strdup_printf("data:%s;base64,%s", page_file_type(file), encoded);
}

static char *import_map(void)
{
    json_auto_t *imports = json_object();
    for (const struct page_file *file = page_files; file->name; file++) {
        g_autofree char *url = data_url(file);
        if (g_str_has_suffix(file->name, ".js"))
            json_object_set_new(imports, file->name, json_string(url));
    }
    json_auto_t *map = json_pack("{sO}", "imports", imports);
    return json_dumps(map, 0);
}

static char *digest_of(const char *text)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize size = sizeof digest;
    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

static void print_page(FILE *out, const struct panel *panels, unsigned count)
{
    g_autofree char *map = import_map();
    g_autofree char *digest = digest_of(map);
    g_autofree char *style = data_url(page_file_named("style.css"));
    g_autofree char *script = data_url(page_file_named("report.js"));
    fprintf(out,
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "base-uri 'none'; style-src data:; script-src data: 'sha256-%s'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>Waka simulation</title>\n<link rel=\"stylesheet\" href=\"%s\">\n"
            "<script type=\"importmap\">%s</script>\n"
            "<script type=\"module\" src=\"%s\"></script>\n<body>\n",
            digest, style, map, script);
    for (const struct panel *panel = panels; panel < panels + count; panel++) {
        fputs("<script type=\"application/json\">", out);
        recorder_print_json(
            panel->recorder,
            json_pack("{so sO}", "title", json_text(panel->title), "figures", panel->figures), out);
        fputs("</script>\n", out);
    }
}

bool report_write(const char *path, const struct panel *panels, unsigned count, GError **error)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return fail_errno(error, "%s", path);
    print_page(file, panels, count);
    bool written = !ferror(file);
    return (fclose(file) == 0 && written) || fail_errno(error, "%s", path);
}
