#include "opencl/calls.h"
#include "os/later_calls.h"

#define FROM_LOADER(name) name,

struct opencl opencl = {OPENCL_CALLS(FROM_LOADER) OPENCL_LATER_CALLS(FROM_LOADER)};
