# SPDX-License-Identifier: MIT
# The metric sets. They are Mesa's and IGT's, so the checkout holds none.

METRICS_OUT := $(O)/metrics

.PHONY: metrics

metrics: $(METRICS_OUT)/.stamp

# METRICS_FROM names folders or tarballs to take them from, in place of Debian's archive.
$(METRICS_OUT)/.stamp: metrics/fetch.sh $(if $(METRICS_FROM),FORCE)
	$(call say,COPY,$(@D))
	$(Q)metrics/fetch.sh $(@D) $(METRICS_FROM)
	@touch $@
