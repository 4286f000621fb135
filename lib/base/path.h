/* Paths as text: nothing here asks the system. Results live in the arena. */
#ifndef CLCC_BASE_PATH_H
#define CLCC_BASE_PATH_H

#include "base/arena.h"

/* On Windows, either slash separates the steps of a path. */
#define PATH_SEPARATORS (PATHS_HAVE_DRIVES ? "/\\" : "/")
#define PATH_LIST_SEPARATOR (PATHS_HAVE_DRIVES ? ';' : ':')

/* The size of what makes a path independent of a folder: "/", "C:/", "C:" or "//server/share/". It
 * is 0 for a relative path. */
size_t path_root_size(struct span path);

/* "a/b.cl" gives "a", "b.cl" gives ".", "/b.cl" gives "/". */
const char *path_folder(struct arena *arena, const char *path);

/* What follows the last slash. */
const char *path_leaf(const char *path);

/* `name` as seen from `folder`. An absolute name, or the folder "" or ".", leaves it as it is. */
const char *path_join(struct arena *arena, const char *folder, struct span name);

/* Without doubled slashes and "." steps. ".." stays, since a link may stand before it. */
const char *path_tidy(struct arena *arena, const char *path);

/* The way from one absolute folder to another: "/usr/bin" and "/usr/lib" give "../lib". */
const char *path_between(struct arena *arena, const char *from, const char *to);

#endif
