/* What AMD's binary, a code object, says of its kernels. Call comgr_load first. */
#ifndef CLCC_BACKEND_AMD_CODE_OBJECT_H
#define CLCC_BACKEND_AMD_CODE_OBJECT_H

#include "base/buf.h"

/* Appends their descriptions, as store/kernels.h reads them. */
void code_object_describe(struct span binary, struct buf *kernels);

#endif
