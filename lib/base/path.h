/* Paths as text. Only path_current asks the system. Results live in the arena. */
#ifndef CLCC_BASE_PATH_H
#define CLCC_BASE_PATH_H

#include "base/arena.h"

/* "a/b.cl" gives "a", "b.cl" gives ".", "/b.cl" gives "/". */
const char *path_folder(struct arena *arena, const char *path);

/* What follows the last slash. */
const char *path_leaf(const char *path);

/* `name` as seen from `folder`. An absolute name, or the folder "" or ".", leaves it as it is. */
const char *path_join(struct arena *arena, const char *folder, struct span name);

/* Without doubled slashes and "." steps. ".." stays, since a link may stand before it. */
const char *path_tidy(struct arena *arena, const char *path);

/* The working directory, or "" when it has no name. */
const char *path_current(struct arena *arena);

/* `path`, tidy, as seen from the working directory. */
const char *path_absolute(struct arena *arena, const char *path);

/* The way from one absolute folder to another: "/usr/bin" and "/usr/lib" give "../lib". */
const char *path_between(struct arena *arena, const char *from, const char *to);

#endif
