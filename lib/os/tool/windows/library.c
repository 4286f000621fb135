/* On Windows the tool loads only OpenCL. The rest of os/tool/library.h is in absent.c. */

#include "os/tool/library.h"

#include "os/windows/wide.h"

void *library_open(const char *name, enum library_binding binding, struct error *error)
{
    (void)binding;
    HMODULE module = LoadLibraryA(name);
    if (!module)
        fail(error, FAULT_ABSENT, "%s cannot be loaded: error %lu", name, GetLastError());
    return module;
}

void *library_symbol(void *library, const char *name, struct error *error)
{
    void *function = (void *)GetProcAddress(library, name);
    if (!function)
        fail(error, FAULT_ABSENT, "the library has no %s", name);
    return function;
}
