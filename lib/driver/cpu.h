/* The instruction sets of the processor that this process runs on. */
#ifndef CLCC_DRIVER_CPU_H
#define CLCC_DRIVER_CPU_H

#include "base/buf.h"

/* Appends them as text. Bits that differ between cores, microcode or hypervisors are left out. */
void cpu_write_features(struct buf *text);

#endif
