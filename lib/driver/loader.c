#include "driver/opencl.h"

#define FROM_LOADER(name) name,

#pragma weak clCreateProgramWithIL
#pragma weak clSetProgramSpecializationConstant

struct opencl opencl = {OPENCL_CALLS(FROM_LOADER) OPENCL_LATER_CALLS(FROM_LOADER)};
