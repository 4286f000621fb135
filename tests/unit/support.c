#include "support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/path.h"

struct arena scratch;

static char *folder;

int enter_folder(void **state)
{
    const char *parent = getenv("TMPDIR");
    (void)state;
    if (asprintf(&folder, "%s/clcc-unit-XXXXXX", parent ? parent : "/tmp") < 0 || !mkdtemp(folder))
        return -1;
    return chdir(folder);
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *position)
{
    (void)status, (void)type, (void)position;
    return remove(path);
}

int leave_folder(void **state)
{
    (void)state;
    const int result = chdir("/") || nftw(folder, remove_one, 16, FTW_DEPTH | FTW_PHYS);
    free(folder);
    arena_free(&scratch);
    return result;
}

void write_bytes(const char *path, struct span bytes)
{
    assert_true(folder_create(path_folder(&scratch, path), 0777, NULL));
    assert_true(file_publish(path, bytes, PUBLISH_REPLACE, NULL));
}

void write_text(const char *path, const char *text)
{
    write_bytes(path, span_of(text));
}
