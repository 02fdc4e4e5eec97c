# SPDX-License-Identifier: MIT

GPUTAP := $(O)/bin/gputap
EXPORT_FOLDER := tools/gputap/output/export
SCHEMAS := $(wildcard $(EXPORT_FOLDER)/*.proto)
# A file that uses a schema has a name that begins with the schema's.
SCHEMA_USERS := $(wildcard $(SCHEMAS:.proto=*.c))
COMMAND_SOURCES := $(filter-out $(call sources_of,PAGE,tools/gputap/output/page/%) \
	$(call sources_of,PROTOBUF,$(SCHEMA_USERS)), \
	$(wildcard tools/gputap/*.c tools/gputap/*/*.c tools/gputap/*/*/*.c))
COMMAND_PACKAGES := jansson ncursesw libevent_extra libevent_core

# protoc-c turns each schema of an export into C. Its runtime is small and is linked statically, so
# that a machine that only records needs no further library.
ifeq ($(filter PROTOBUF,$(LEFT_OUT)),)
PROTOBUF_SOURCES := $(SCHEMAS:$(EXPORT_FOLDER)/%.proto=$(GENERATED)/%.pb-c.c)
PROTOBUF_LIBS ?= $(call static_library,protobuf-c,-lprotobuf-c)
endif

$(GENERATED)/%.pb-c.c $(GENERATED)/%.pb-c.h: $(EXPORT_FOLDER)/%.proto
	$(call say,PROTOC,$<)
	@mkdir -p $(@D)
	$(Q)$(PROTOC_C) --proto_path=$(<D) --c_out=$(@D) $<

$(GENERATED)/%.o: $(GENERATED)/%.c
	$(call say,CC,$<)
	$(Q)$(CC) $(STD_FLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(call objects,$(SCHEMA_USERS)): $(PROTOBUF_SOURCES:.c=.h)
$(call objects,$(addprefix tools/gputap/cmd/,doctor.c export.c report.c) \
	$(EXPORT_FOLDER)/message-file.c tools/gputap/validate/workload.c): $(EXTRAS_HEADER)

$(call objects,$(COMMAND_SOURCES)): DIR_FLAGS = -Iinclude -Ilib -Itools/gputap -DD3_FILE='"$(D3_FILE)"' \
	-isystem $(GENERATED) $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(COMMAND_PACKAGES)))

$(call objects,tools/gputap/output/page/html.c): $(wildcard tools/gputap/page/*) $(D3_FILE)

# The libraries are linked in, since the loader ignores $ORIGIN and LD_LIBRARY_PATH for a program
# with file capabilities. So the command runs in place, and so does any copy of it.
$(GPUTAP): private LINK_FLAGS = $(CORE_LIBS) $(CAPTURE_LIBS) $(PROTOBUF_LIBS) -lm \
	$(shell pkg-config --libs $(COMMAND_PACKAGES))
$(GPUTAP): $(call objects,$(COMMAND_SOURCES) $(LIB_SOURCES) $(CAPTURE_SOURCES)) \
		$(PROTOBUF_SOURCES:.c=.o)
	$(link)

all: $(GPUTAP)
