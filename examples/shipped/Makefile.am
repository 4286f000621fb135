bin_PROGRAMS = answer
answer_SOURCES = answer.c
nodist_answer_SOURCES = kernels.c
answer_CFLAGS = $(CLCC_CFLAGS)
answer_LDADD = $(CLCC_LIBS)
BUILT_SOURCES = kernels.h
EXTRA_DIST = kernels

CLCC_PACKS = kernels.c answer.pack
kernels_c_KERNELS = kernels/answer.cl
kernels_c_CLCCFLAGS = --local-size 1
kernels_c_SYMBOL = kernels

# Or as a file to install.
answer_pack_KERNELS = kernels/answer.cl
pkgdata_DATA = answer.pack

@CLCC_RULES@
