# SPDX-License-Identifier: MIT
# Installation, and the packages for Debian and for RPM.

.PHONY: install install-dkms deb rpm

ROOTED := $(DESTDIR)$(PREFIX)
INSTALL_DATA := install -D -m 644

# $(call fill_in,TEMPLATE,FILE)
fill_in = sed 's|@PREFIX@|$(PREFIX)|g; s|@LIBDIR@|$(LIBDIR)|g; s|@RELEASE@|$(RELEASE)|g' $(1) | \
	$(INSTALL_DATA) /dev/stdin $(2)

# $(call replace,FILE,TARGET). If the shim is always on, no program may ever find half of it.
replace = $(INSTALL_DATA) $(1) $(2).new && mv -f $(2).new $(2)

# The metric sets go with it if `make metrics` has fetched them, even in the same parallel run.
install: all install-man $(filter metrics,$(MAKECMDGOALS))
	install -D -t $(ROOTED)/bin $(GPUTAP)
	$(if $(WORKLOAD),install -D -t $(ROOTED)/lib/gputap $(WORKLOAD))
	$(foreach file,$(SHIM) $(SHIM_32),$(call replace,$(file),$(file:$(O)/%=$(ROOTED)/%)) &&) true
	$(foreach link,$(SHIM_LINKS:$(O)/%=$(ROOTED)/%), \
		install -d $(dir $(link)) && ln -sf ../$(notdir $(link)) $(link) &&) true
	$(INSTALL_DATA) -t $(DESTDIR)$(LIBDIR) $(LIBGPUTAP).1 $(LIBCAPTURE).1
	cp -P $(LIBGPUTAP) $(LIBCAPTURE) $(DESTDIR)$(LIBDIR)
	$(INSTALL_DATA) -t $(ROOTED)/include include/*.h
	$(INSTALL_DATA) -t $(ROOTED)/include/gputap include/gputap/*.h
	$(INSTALL_DATA) -t $(ROOTED)/include/linux include/uapi/linux/gputap.h
	$(Q)$(call fill_in,packaging/gputap.pc.in,$(DESTDIR)$(LIBDIR)/pkgconfig/gputap.pc)
	$(Q)$(call fill_in,packaging/gputap-capture.pc.in,$(DESTDIR)$(LIBDIR)/pkgconfig/gputap-capture.pc)
	$(Q)$(call fill_in,packaging/gputap.service.in,$(ROOTED)/lib/systemd/system/gputap.service)
	$(INSTALL_DATA) -t $(ROOTED)/lib/udev/rules.d packaging/60-gputap.rules
	$(INSTALL_DATA) packaging/completion.sh $(ROOTED)/share/bash-completion/completions/gputap
	$(INSTALL_DATA) -t $(ROOTED)/share/doc/gputap Documentation/*.*
	$(INSTALL_DATA) -t $(ROOTED)/share/doc/gputap/guide Documentation/guide/*
	$(INSTALL_DATA) -t $(ROOTED)/share/doc/gputap/examples Documentation/examples/*
	@set -- $(O)/metrics/oa-*.xml; if test -e "$$1"; then \
		$(INSTALL_DATA) -t $(DESTDIR)$(METRICS_DIR) "$$@"; \
	else \
		echo "No metric sets are installed, so OA will not work: run 'make metrics' first." >&2; \
	fi

DKMS_DIR := $(DESTDIR)/usr/src/gputap-$(RELEASE)

install-dkms:
	$(INSTALL_DATA) -t $(DKMS_DIR)/kmod kmod/*.[ch] kmod/Kbuild
	install -t $(DKMS_DIR)/kmod kmod/probe.sh
	$(INSTALL_DATA) -t $(DKMS_DIR)/kmod/protocol kmod/protocol/*.[ch]
	$(INSTALL_DATA) -t $(DKMS_DIR)/include/uapi/linux include/uapi/linux/gputap.h
	$(Q)$(call fill_in,packaging/dkms.conf.in,$(DKMS_DIR)/dkms.conf)

# $(call copy_tree,FOLDER) copies all that a package is built from.
copy_tree = mkdir -p $(1)/build && cp -R $(O)/metrics $(1)/build && \
	cp -R COPYING Makefile Documentation include kmod lib metrics packaging tools $(1)

# dpkg-buildpackage writes into its tree and beside it, so it gets a copy.
deb: deps-deb
	$(call build_then,metrics)
	$(Q)rm -rf $(O)/deb && $(call copy_tree,$(O)/deb/gputap) && cp -R packaging/debian $(O)/deb/gputap
	$(Q)cd $(O)/deb/gputap && env -u O -u MAKEFLAGS -u MAKELEVEL \
		dpkg-buildpackage --build=binary --no-sign --no-pre-clean
	$(Q)rm -rf $(O)/deb/gputap
	@ls $(O)/deb/*.deb

RPM_TOP := $(abspath $(O))/rpm/top
RPM_TREE := $(RPM_TOP)/gputap-$(RELEASE)

# Where RPM does not manage the system, it cannot see that the build has what it needs.
rpm:
	@command -v rpmbuild >/dev/null || { echo 'Install rpmbuild: rpm-build, or rpm on Debian.' >&2; exit 1; }
	+$(Q)$(MAKE) --no-print-directory ALL_EXTRAS=1 find-libraries find-extras metrics
	$(Q)rm -rf $(O)/rpm && $(call copy_tree,$(RPM_TREE)) && cp $(D3_FILE) $(RPM_TREE)/d3.min.js
	$(Q)$(call fill_in,packaging/gputap.spec.in,$(RPM_TREE)/gputap.spec)
	$(Q)tar -C $(RPM_TOP) -czf $(RPM_TREE).tar.gz $(notdir $(RPM_TREE))
	$(Q)env -u O -u MAKEFLAGS -u MAKELEVEL rpmbuild -ta --define '_topdir $(RPM_TOP)' \
		$$(rpm --query --quiet rpm || echo --nodeps) $(RPMBUILD_FLAGS) $(RPM_TREE).tar.gz
	$(Q)mv $(RPM_TOP)/RPMS/*/*.rpm $(O)/rpm && mv $(RPM_TOP)/SRPMS $(O)/rpm/source && rm -rf $(RPM_TOP)
	@ls $(O)/rpm/*.rpm
