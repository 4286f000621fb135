/* The part of os/loaded.h that is the same on every system. */

#include "base/path.h"
#include "os/loaded.h"

void loaded_closure(uintptr_t address, struct arena *arena, loaded_libraries *closure)
{
    loaded_libraries all = {0};
    loaded_all(address, arena, &all);
    VEC_EACH(library, &all)
        if (library->holds_address)
            VEC_PUSH(arena, closure, *library);
    for (size_t i = 0; i < closure->count; i++) {
        const struct loaded_library user = closure->at[i];
        VEC_EACH(name, &user.needs) {
            const char *leaf = path_leaf(*name);
            const struct loaded_library *needed =
                loaded_find(closure, leaf) ? NULL : loaded_find(&all, leaf);
            if (needed)
                VEC_PUSH(arena, closure, *needed);
        }
    }
}
