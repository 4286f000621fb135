# clcc's rules for Automake, which CLCC_CHECK substitutes. For each pack, with its name made
# canonical as Automake does:
#
#     CLCC_PACKS = app.pack
#     app_pack_KERNELS = a.cl b.cl          in the build tree, else in the source tree
#     app_pack_CLCCFLAGS = -I$(srcdir)/inc  for `clcc build`
#     app_pack_TARGETS = amd:gfx1030 spirv  from `clcc targets`; by default the devices here
#     app_pack_SYMBOL = app_kernels         also write app.pack.c and app.pack.h; for a pack
#                                           called NAME.c, only that and NAME.h
#
# Headers are tracked, and `make clean` deletes what these rules write.

clcc_setting = $($(subst /,_,$(subst -,_,$(subst .,_,$1)))_$2)
clcc_kernels = $(foreach file,$(call clcc_setting,$1,KERNELS),$(if $(wildcard $(srcdir)/$(file)),$(if $(wildcard $(file)),,$(srcdir)/))$(file))
clcc_array = $(if $(call clcc_setting,$1,SYMBOL),$(if $(filter %.c,$1),$(1:.c=.h),$1.c $1.h))

define clcc_pack_rule
$1: $(call clcc_kernels,$1) Makefile
	$$(AM_V_GEN)mkdir -p $$(@D) && $$(CLCC) build -q $$(or $$(CLCC_MODE),$(addprefix --target ,$(call clcc_setting,$1,TARGETS))) -o $1 -MF $1.d $(addprefix --c-array ,$(call clcc_setting,$1,SYMBOL)) $$(call clcc_setting,$1,CLCCFLAGS) $$(CLCCFLAGS) $(call clcc_kernels,$1)
$(if $(call clcc_array,$1),$(call clcc_array,$1): $1 ; @test -f $$@ || { rm -f $1 && $$(MAKE) $$(AM_MAKEFLAGS) $1; })
-include $1.d
endef
$(foreach pack,$(CLCC_PACKS),$(eval $(call clcc_pack_rule,$(pack))))

.PHONY: clcc-clean
all-am: $(CLCC_PACKS)
clean-am: clcc-clean
clcc-clean:
	rm -f $(foreach pack,$(CLCC_PACKS),$(pack) $(pack).d $(call clcc_array,$(pack)))
