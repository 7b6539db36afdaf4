/* One HTML file around drawn pages: its styles, script and data inline, and no network. */
#ifndef RENDER_SHELL_H
#define RENDER_SHELL_H

#include "base/json_writer.h"

struct shell_tab {
    const char *id, *title; /* unused if it is the only one */
    const char *markup;     /* as html_of_page() gives it */
};

struct shell {
    const char *title;
    const struct shell_tab *tabs;
    size_t tab_count;
    const char *const *styles; /* files of viewer/, ended by NULL */
    /* A module of viewer/. It is joined after those that it imports, without their import lines
     * and `export` words, so top-level names must differ between them all. */
    const char *script;
    /* Writes the members of the object in <script id="cg-payload">. May be NULL. */
    void (*write_payload)(const void *arg, struct json_writer *w);
    const void *payload_arg;
};

void shell_write(struct arena *arena, const struct shell *shell, struct sink *sink);

#endif
