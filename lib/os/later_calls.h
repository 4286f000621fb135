/* A loader may lack the calls that are later than OpenCL 1.2, and libclcc must still load with it.
 * On Linux their addresses are then NULL. On Windows they fail: see windows/later_calls.c. */
#ifndef CLCC_OS_LATER_CALLS_H
#define CLCC_OS_LATER_CALLS_H

#ifndef _WIN32
#pragma weak clCreateProgramWithIL
#pragma weak clSetProgramSpecializationConstant
#endif

#endif
