/* The web page's files, which are built into the programs. */
#pragma once

#include <stddef.h>

struct page_file {
    const char *name;
    const unsigned char *bytes;
    size_t size;
};

/* Ends with a row of zeros. */
extern const struct page_file page_files[];

/* NULL if there is none. */
const struct page_file *page_file_named(const char *name);

/* As in Content-Type. */
const char *page_file_type(const struct page_file *file);
