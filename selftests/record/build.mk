# SPDX-License-Identifier: MIT

selftests-record: $(O)/examples/record

$(O)/selftests/record/host_logs_test: $(call objects,$(addprefix tools/shim/,log.c log-part.c lock.c) \
	$(addprefix lib/trace/,clean.c folder.c log.c process.c) lib/base/vector.c)
