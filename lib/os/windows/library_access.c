/* On Windows the layer serves only a loader that has layers, so it reaches into no other library.
 */

#include "os/library_access.h"

#include "os/windows/wide.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

void library_keep(const void *address)
{
    HMODULE module = NULL;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       address, &module);
}

/* An application may release programs after the loader has let go of its layers. */
__attribute__((constructor)) static void keep_layer(void)
{
    library_keep((const void *)keep_layer);
}

// clang-format off
// NOLINTBEGIN(misc-unused-parameters)
bool library_holds_text(const void *address, const char *text) { return false; }
void *library_function_if_loaded(const char *name, const char *function) { return NULL; }
void *library_function(const void *requester, const char *name, const char *function) { return NULL; }
bool library_edit_table(const void *table, void *const *entries, size_t count) { return false; }
// NOLINTEND(misc-unused-parameters)
// clang-format on
