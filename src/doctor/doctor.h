/* The checks of `clcc doctor`. */
#ifndef CLCC_DOCTOR_DOCTOR_H
#define CLCC_DOCTOR_DOCTOR_H

#include "base/buf.h"
#include "driver/opencl.h"

enum verdict {
    VERDICT_OK,
    VERDICT_WARNING,
    VERDICT_FAILED,
};

/* Prints one finding. `cure` may be NULL. */
void report_check(enum verdict verdict, const char *subject, const char *finding, const char *cure);

void check_cache(void);   /* the settings and the folders */
void check_remote(void);  /* one request, if there is a remote */
void check_drivers(void); /* the loader, its .icd files, and platforms without a device */
void check_devices(void); /* a trial on each, in a worker */

/* The worker's side of that. The request names a "cache" folder; the reply is a record. */
void run_trial(struct span request, cl_context context, cl_device_id device, struct buf *reply);

#endif
