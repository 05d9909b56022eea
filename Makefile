# SPDX-License-Identifier: GPL-2.0-or-later
BUILD ?= build
PACKAGES := glib-2.0 popt libzstd jansson zlib
CFLAGS ?= -O2 -g
OP_CFLAGS := -std=gnu11 -D_GNU_SOURCE -I. -pthread -Wall -Wextra -Wshadow -Wformat=2 \
	-Wmissing-prototypes -Wstrict-prototypes -Wno-unused-parameter -Werror \
	-DOP_VERSION='"0.1.0"' $(shell pkg-config --cflags $(PACKAGES))
OP_LIBS := -Wl,--as-needed $(shell pkg-config --libs $(PACKAGES)) -lbfd -liberty -lpfm -lm -pthread

# A file named NAME_main.c is the program NAME; the rest of its directory is a library.
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out %_main.c,$(wildcard $(1)/*.c)))
ARCHIVES := $(BUILD)/lib/opcontrol.a $(BUILD)/lib/opreport.a $(BUILD)/lib/libop.a
MAINS := $(wildcard opcontrol/*_main.c opreport/*_main.c bench/*_main.c)
PROGRAMS := $(patsubst %_main.c,$(BUILD)/bin/%,$(notdir $(MAINS)))
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))

all: $(PROGRAMS)
.SECONDARY:
.SECONDEXPANSION:
$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	@$(CC) $(OP_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@
$(BUILD)/lib/%.a: $$(call objects,$$*)
	@mkdir -p $(@D)
	@rm -f $@ && $(AR) rcs $@ $^
$(BUILD)/bin/%: $(BUILD)/obj/$$(basename $$(wildcard */$$*_main.c)).o $(ARCHIVES)
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $^ $(OP_LIBS) -o $@
$(BUILD)/tests/test_%: $(BUILD)/obj/tests/unit/test_%.o $(BUILD)/obj/tests/unit/unit.o $(ARCHIVES)
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $^ $(OP_LIBS) $(shell pkg-config --libs check) -o $@
test-programs: $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/*.c))
$(BUILD)/obj/tests/programs/%.o: OP_CFLAGS += -fno-omit-frame-pointer
$(BUILD)/tests/programs/%: $(BUILD)/obj/tests/programs/%.o $(BUILD)/lib/libop.a
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $^ $(OP_LIBS) -o $@
-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d)
