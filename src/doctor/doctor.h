/* The checks of `clcc doctor`. */
#ifndef CLCC_DOCTOR_DOCTOR_H
#define CLCC_DOCTOR_DOCTOR_H

#include "backend/step.h"
#include "doctor/report.h"

void check_cache(void);   /* the settings and the folders */
void check_remote(void);  /* one request, if there is a remote */
void check_drivers(void); /* the loader, its .icd files, and platforms without a device */
void check_switch(void);  /* whether the layer is on in this environment */
void check_devices(void); /* a trial on each, in a child */

/* The child's side of a trial, and of an exercise of `--thorough`. */
void run_trial(struct step *step);
void run_exercise(struct step *step);

#endif
