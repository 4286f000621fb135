/* The exercises of `clcc doctor --thorough`. Each is a small application that uses one part of
 * OpenCL. It does not know the right answers: those are what the driver gives without clcc. */
#ifndef CLCC_DOCTOR_THOROUGH_EXERCISES_H
#define CLCC_DOCTOR_THOROUGH_EXERCISES_H

#include "doctor/thorough/application.h"

/* These are files in the folder where an exercise runs. */
#define EXERCISE_HEADER "value.h"  /* it defines VALUE */
#define EXERCISE_RECORD "exercise" /* see application.h */

struct exercise {
    const char *name;
    void (*run)(struct application *app);
    bool reads_header;
};

enum {
    EXERCISE_COUNT = 8
};

extern const struct exercise exercises[EXERCISE_COUNT];

#endif
