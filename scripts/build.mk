# SPDX-License-Identifier: MIT
# The targets that take a fresh machine all the way, and installation.

.PHONY: deps demo check check-build lint install

# A make of its own, since the packages must be there before anything asks pkg-config.
build_then = +$(Q)$(MAKE) --no-print-directory $(if $(findstring -j,$(MAKEFLAGS)),,-j$$(nproc)) $(1)

deps:
	$(Q)scripts/deps.sh

demo: deps
	$(call build_then,all vm-tools vm-kmod)
	$(Q)O=$(O) selftests/vm/run.sh -- selftests/command/demo.sh

check-build: all metrics selftests vm-tools vm-tests vm-kmod-newest vm-kmod-stable \
	vm-standin-stable vm-amdgpu

# TESTS is a pattern that picks some, such as TESTS=ring/.
check: deps
	$(call build_then,check-build)
	$(Q)O=$(O) env -u MAKEFLAGS -u MAKELEVEL selftests/run.sh '$(TESTS)'

lint: deps
	$(call build_then,$(SELFTEST_INCLUDE)/.stamp)
	$(Q)O=$(O) env -u MAKEFLAGS -u MAKELEVEL selftests/run.sh lint/

# The metric sets go with it if `make metrics` has fetched them.
install: all
	install -D -t $(DESTDIR)$(PREFIX)/bin $(GPUTAP)
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/lib $(LIBGPUTAP).1 $(LIBCAPTURE).1
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/lib/gputap $(SHIM) $(AUDIT)
	cp -P $(LIBGPUTAP) $(LIBCAPTURE) $(DESTDIR)$(PREFIX)/lib
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include include/*.h
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include/linux include/uapi/linux/gputap.h
	@set -- $(O)/metrics/oa-*.xml; if test -e "$$1"; then \
		install -D -m 644 -t $(DESTDIR)$(METRICS_DIR) "$$@"; \
	else \
		echo "No metric sets are installed, so OA will not work: run 'make metrics' first." >&2; \
	fi
