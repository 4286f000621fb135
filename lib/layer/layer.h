/* The ICD layer: serves an unmodified application's source builds from the cache.
 *
 * The application keeps the driver's own program handle. On a miss that program is built as the
 * application asked. On a hit it stays unbuilt, and a twin, built from the binary, stands behind
 * it: kernels come from the twin, and each query is answered by whichever of the two, or of the
 * entry's records, answers as a source build would have. Where none does, the original is built
 * after all and takes over (past.h).
 *
 * This header is the layer's calls, by file. tracking.h is what they know about handles. */
#ifndef CLCC_LAYER_LAYER_H
#define CLCC_LAYER_LAYER_H

#include <CL/cl_icd.h>

#include "layer/tracking.h"

/* The next layer, or the driver. */
extern const cl_icd_dispatch *layer_next;

/* Each puts its own calls into the layer's table. */
void install_building(cl_icd_dispatch *table);   /* building.c */
void install_compiling(cl_icd_dispatch *table);  /* compiling.c */
void install_linking(cl_icd_dispatch *table);    /* linking.c */
void install_programs(cl_icd_dispatch *table);   /* programs.c */
void install_queries(cl_icd_dispatch *table);    /* queries.c */
void install_kernels(cl_icd_dispatch *table);    /* kernels.c */
void install_launches(cl_icd_dispatch *table);   /* launches.c */
void install_extensions(cl_icd_dispatch *table); /* extensions.c */

/* The three last parameters of every clGet*Info. */
struct question {
    size_t room;
    void *into;
    size_t *size_ret;
};

cl_int layer_answer(struct question question, const void *value, size_t size);
cl_int layer_answer_text(struct question question, const char *text);

typedef cl_int(CL_API_CALL *constant_setter)(cl_program handle, cl_uint id, size_t size,
                                             const void *value);

/* clSetProgramSpecializationConstant, where `set` is the driver's. */
cl_int set_constant_through(constant_setter set, cl_program handle, cl_uint id, size_t size,
                            const void *value);

/* Lets the driver have the calling thread's next link. */
void leave_next_link(void);

/* Tracks a program that the driver has made from IL, if that is SPIR-V. Gives it back. */
cl_program adopt_module(cl_program handle, cl_context context, const void *il, size_t size);

#endif
