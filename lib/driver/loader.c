#include "driver/opencl.h"

#define FROM_LOADER(name) name,

struct opencl opencl = {OPENCL_CALLS(FROM_LOADER)};
