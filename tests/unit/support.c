#include "support.h"

#include <unistd.h>

#include "base/path.h"
#include "os/folder.h"
#include "os/tool/files.h"

struct arena scratch;

static const char *folder;

int enter_folder(void **state)
{
    (void)state;
    folder = folder_create_unique(&scratch,
                                  arena_printf(&scratch, "%s/clcc-unit-", folder_for_temporary(0)));
    return folder && folder_enter(folder) ? 0 : -1;
}

int leave_folder(void **state)
{
    (void)state;
    const bool has_left = folder_enter("/");
    tree_remove(folder);
    const bool is_gone = !file_exists(folder);
    arena_free(&scratch);
    return has_left && is_gone ? 0 : -1;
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

#ifdef _WIN32
#include "os/windows/wide.h"

void make_hard_link(const char *target, const char *name)
{
    assert_true(CreateHardLinkA(name, target, NULL));
}

void make_symbolic_link(const char *target, const char *name)
{
    (void)target, (void)name;
    print_message("Wine cannot make a symbolic link\n");
    skip();
}
#else
void make_hard_link(const char *target, const char *name)
{
    assert_int_equal(link(target, name), 0);
}

void make_symbolic_link(const char *target, const char *name)
{
    assert_int_equal(symlink(target, name), 0);
}
#endif
