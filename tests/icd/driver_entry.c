/* Lets a test's layer work under a loader that has none. Listed in OCL_ICD_FILENAMES, it puts its
 * calls into the table of the driver that SPY_DRIVER names, and offers no platform. */
#include "layer_entry.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

CL_API_ENTRY void *CL_API_CALL clGetExtensionFunctionAddress(const char *func_name)
{
    static cl_icd_dispatch original;
    const char *name = getenv("SPY_DRIVER");
    void *driver = name && !next ? dlopen(name, RTLD_NOW) : NULL;
    if (!driver)
        return NULL;
    void *(*address_of)(const char *) = (void *(*)(const char *))dlsym(driver, __func__);
    cl_platform_id platform = NULL;
    if (((clIcdGetPlatformIDsKHR_fn)address_of(func_name))(1, &platform, NULL) != CL_SUCCESS)
        return NULL;

    cl_icd_dispatch *table = *(cl_icd_dispatch **)platform;
    const size_t offset = (uintptr_t)table % (size_t)sysconf(_SC_PAGESIZE);
    if (mprotect((char *)table - offset, offset + sizeof *table, PROT_READ | PROT_WRITE) != 0)
        abort();
    original = *table;
    next = &original;
    install(table);
    return NULL;
}
