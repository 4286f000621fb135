/* An OpenCL driver in memory, as a table of calls. It counts what reaches it, and it fails the
 * test at a handle that has been released. It is a shared library, since clcc knows a driver by
 * that.
 *
 * It "compiles" a source into a text that names the device and the build's number, so a test can
 * tell which build a program's code came from. A source with #error fails, and one with #warning
 * leaves a log. Every program has one kernel, k. */
#ifndef CLCC_TESTS_FAKE_DRIVER_H
#define CLCC_TESTS_FAKE_DRIVER_H

#include <CL/cl_icd.h>
#include <stdbool.h>

#include "os/folder.h"
#include "os/self.h"
#include "store/settings.h"
#include "support.h"

enum fake_device {
    FAKE_FIRST,
    FAKE_SAME_MODEL, /* as the first */
    FAKE_OTHER_MODEL,
    FAKE_DEVICE_COUNT
};

struct fake_driver {
    /* What it has seen. */
    unsigned compiles; /* builds from source */
    unsigned compiled_devices;
    unsigned loads; /* programs that it has been given as binaries */
    unsigned live_programs;
    unsigned live_kernels;

    /* How it behaves. */
    const char *version;
    cl_int load_status;
    unsigned loads_to_refuse; /* with CL_INVALID_BINARY */
    bool gives_no_binary;
    void (*during_compile)(void);
};

extern struct fake_driver fake;
extern const cl_icd_dispatch fake_calls;
extern const cl_device_id fake_devices[FAKE_DEVICE_COUNT];
extern cl_context fake_context; /* of all the devices */

void fake_reset(void);

/* A test in an empty folder, with a fresh driver and a cache of its own. It fails if it leaves a
 * program or a kernel behind. */
#define ON_FAKE(test) cmocka_unit_test_setup_teardown(test, fake_begin, fake_end)

static inline int fake_begin(void **state)
{
    if (enter_folder(state) != 0)
        return -1;
    fake_reset();
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        variable_unset(setting_variable(setting));
    variable_set("CLCC_CONFIG", "/dev/null");
    variable_set("CLCC_DIR", arena_printf(&scratch, "%s/cache", path_current(&scratch)));
    return 0;
}

static inline int fake_end(void **state)
{
    const unsigned left = fake.live_programs + fake.live_kernels;
    if (left)
        print_error("%u programs and %u kernels are left\n", fake.live_programs, fake.live_kernels);
    return leave_folder(state) == 0 && left == 0 ? 0 : -1;
}

/* The number of the compile, from 1, that made the kernel's code for the device. */
unsigned fake_origin(cl_kernel kernel, enum fake_device device);

#endif
