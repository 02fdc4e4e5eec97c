# SPDX-License-Identifier: MIT
# A page takes its prototypes and structures from the headers, its options from the command, and
# its example from Documentation/examples.

MAN_PAGES := $(patsubst Documentation/%,$(O)/%,$(wildcard Documentation/man/*.[137]))

.PHONY: man install-man

man: $(MAN_PAGES)

$(O)/man/%: Documentation/man/% Documentation/man/expand.awk $(GPUTAP) \
		$(wildcard Documentation/examples/*.c)
	@mkdir -p $(@D)
	$(Q)awk -v gputap=$(GPUTAP) -v release=$(RELEASE) -f Documentation/man/expand.awk \
		include/*.h include/gputap/*.h $< >$@

# Each further name of a page is a link to it.
install-man: man
	$(Q)set -e; for page in $(MAN_PAGES); do \
		section=$${page##*.}; folder=$(DESTDIR)$(PREFIX)/share/man/man$$section; \
		install -D -m 644 -t $$folder $$page; \
		for name in $$(sed -n '/^\.SH NAME/{n;s/^[^, ]*//;s/ \\-.*//;s/,/ /gp}' $$page); do \
			ln -sf $${page##*/} $$folder/$$name.$$section; \
		done; \
	done
