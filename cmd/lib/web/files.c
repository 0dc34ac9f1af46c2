#include "cmd/lib/web/files.h"

#include <glib.h>

const struct page_file *page_file_named(const char *name)
{
    for (const struct page_file *file = page_files; file->name; file++)
        if (g_str_equal(file->name, name))
            return file;
    return NULL;
}

const char *page_file_type(const struct page_file *file)
{
    return g_str_has_suffix(file->name, ".js")    ? "text/javascript;charset=utf-8"
           : g_str_has_suffix(file->name, ".css") ? "text/css;charset=utf-8"
           : g_str_has_suffix(file->name, ".svg") ? "image/svg+xml"
                                                  : "text/html;charset=utf-8";
}
