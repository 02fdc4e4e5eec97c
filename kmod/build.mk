# SPDX-License-Identifier: MIT

KDIR ?= /lib/modules/$(shell uname -r)/build
KMOD_OUT ?= $(O)/kmod
KMOD_GOAL ?= modules

.PHONY: kmod

# Before Linux 6.13 kbuild writes beside the sources, so it is given links to them. It must not
# see this make's command line, whose O= it would take for its own.
kmod: MAKEOVERRIDES =
kmod:
	@test -f $(KDIR)/Makefile || { echo "no kernel headers in $(KDIR):" \
		"install linux-headers-$$(uname -r) (or kernel-devel), or set KDIR" >&2; exit 1; }
	$(call say,KBUILD,$(KMOD_OUT)/gputap.ko)
	@mkdir -p $(KMOD_OUT)/protocol
	$(Q)ln -sfr $(wildcard kmod/protocol/*.[ch]) $(KMOD_OUT)/protocol
	$(Q)ln -sfr $(wildcard kmod/*.[ch]) kmod/Kbuild kmod/probe.sh $(KMOD_OUT)
	+$(Q)env -u O $(MAKE) -s -C $(KDIR) M=$(abspath $(KMOD_OUT)) \
		GPUTAP_UAPI=$(abspath include/uapi) $(KMOD_FLAGS) $(KMOD_GOAL)
