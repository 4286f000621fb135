/* The last stage of a build, which counts it. */
#ifndef CLCC_FLOW_ACCOUNT_H
#define CLCC_FLOW_ACCOUNT_H

#include "flow/build.h"

/* Adds the results to the journal, and traces them if the settings say so. */
void build_account(const struct build *build);

#endif
