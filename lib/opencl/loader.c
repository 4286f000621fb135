#include "opencl/loader.h"

#include <stdatomic.h>

#include "opencl/calls.h"
#include "opencl/variables.h"
#include "os/thread.h"

/* The table starts with the calls that the process would give to any of its libraries. They may be
 * those of a loader that is linked statically, or of a library that is preloaded. */
EVERY_OPENCL_CALL(DECLARE_IF_LINKED)
#define LINKED_CALL(name) ADDRESS_IF_LINKED(name),
struct opencl opencl = {EVERY_OPENCL_CALL(LINKED_CALL)};

static atomic_bool is_filled;

static struct opencl look_calls_up(function_lookup lookup, void *library)
{
#define LOOKED_UP_CALL(name) (__typeof__(name) *)lookup(library, #name),
    return (struct opencl){EVERY_OPENCL_CALL(LOOKED_UP_CALL)};
}

/* Returns the name of a call that is needed and does not pass the test, or NULL. */
static const char *unfit_call(const struct opencl *calls, bool (*is_fit)(const void *address))
{
#define RETURN_IF_UNFIT(name)                                                                      \
    if (!is_fit((const void *)calls->name))                                                        \
        return #name;
    OPENCL_CALLS(RETURN_IF_UNFIT)
    return NULL;
}

/* An application that opens OpenCL itself may keep its pointers in variables of the same names. */
static bool are_functions(const struct opencl *calls)
{
    return !unfit_call(calls, loaded_is_code);
}

static bool has_opencl(function_lookup lookup, void *library, void *calls)
{
    *(struct opencl *)calls = look_calls_up(lookup, library);
    return are_functions(calls);
}

bool opencl_find(void)
{
    static struct mutex lock;
    if (atomic_load(&is_filled))
        return true;
    mutex_lock(&lock);
    struct opencl calls = opencl;
    mutex_unlock(&lock);

    /* Some drivers have all the calls too, for their own objects alone, so a loader comes first.
     * The search takes the dynamic linker's lock, whose holder may be waiting for this one. */
    if (!are_functions(&calls) && !loaded_choose(LOADER_PATTERNS, has_opencl, &calls) &&
        !loaded_choose(NAME_LIST("*"), has_opencl, &calls))
        return false;
#define DROP_IF_NO_FUNCTION(name)                                                                  \
    calls.name = loaded_is_code((const void *)calls.name) ? calls.name : NULL;
    OPENCL_LATER_CALLS(DROP_IF_NO_FUNCTION)
    mutex_lock(&lock);
    if (!atomic_load(&is_filled))
        opencl = calls;
    atomic_store(&is_filled, true);
    mutex_unlock(&lock);
    return true;
}

static bool is_given(const void *address)
{
    return address != NULL;
}

bool opencl_take(function_lookup lookup, void *library, struct error *error)
{
    const struct opencl calls = look_calls_up(lookup, library);
    const char *missing = unfit_call(&calls, is_given);
    if (missing)
        return fail(error, FAULT_ABSENT, "this OpenCL has no %s", missing);
    opencl = calls;
    atomic_store(&is_filled, true);
    return true;
}
