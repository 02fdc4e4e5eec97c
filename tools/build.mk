# SPDX-License-Identifier: MIT

GPUTAP := $(O)/bin/gputap
D3_FILE ?= /usr/share/nodejs/d3/dist/d3.min.js
COMMAND_SOURCES := $(wildcard tools/gputap/*.c tools/gputap/*/*.c tools/gputap/*/*/*.c)
COMMAND_PACKAGES := jansson ncursesw libevent_extra libevent_core

$(call objects,$(COMMAND_SOURCES)): DIR_FLAGS = -Iinclude -Ilib -Itools/gputap -DD3_FILE='"$(D3_FILE)"' \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(COMMAND_PACKAGES)))

$(call objects,tools/gputap/output/format-html.c): $(wildcard tools/gputap/page/*) $(D3_FILE)

# The libraries are linked in, since the loader ignores $ORIGIN and LD_LIBRARY_PATH for a program
# with file capabilities. So the command runs in place, and so does any copy of it.
$(GPUTAP): private LINK_FLAGS = $(CORE_LIBS) $(CAPTURE_LIBS) -lm \
	$(shell pkg-config --libs $(COMMAND_PACKAGES))
$(GPUTAP): $(call objects,$(COMMAND_SOURCES) $(LIB_SOURCES) $(CAPTURE_SOURCES))
	$(link)

all: $(GPUTAP)
