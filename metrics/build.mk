# SPDX-License-Identifier: MIT
# The metric sets. They are Mesa's, so the checkout holds none.

METRICS_OUT := $(O)/metrics

.PHONY: metrics

metrics: $(METRICS_OUT)/.stamp

$(METRICS_OUT)/.stamp: metrics/fetch.sh
	$(call say,COPY,$(@D))
	@mkdir -p $(@D)
	$(Q)sets=$$(metrics/fetch.sh) && cp "$$sets"/oa-*.xml $(@D)
	@touch $@
