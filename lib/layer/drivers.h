/* Finding the platforms that a loader without layers is about to offer.
 *
 * Such a loader opens the drivers in OCL_ICD_FILENAMES, of which the layer is one, and then
 * those in the vendors folder. It never calls the layer again. So the layer opens the remaining
 * drivers itself, a moment before the loader does, and in the same order. */
#ifndef CLCC_LAYER_DRIVERS_H
#define CLCC_LAYER_DRIVERS_H

#include <CL/cl_icd.h>

/* Calls dispatch_take_over for each platform. `loader` is an address in the loader. */
void take_over_drivers(const void *loader, const cl_icd_dispatch *own);

/* The loader cuts OCL_ICD_FILENAMES after its first item. This puts only the layer back, so that
 * the application's children get the same drivers as they would without clcc. */
void restore_driver_list(void);

#endif
