# SPDX-License-Identifier: GPL-2.0-or-later
#
# Targets: all check install uninstall dist distcheck lint format bench test-programs clean
#
#   BUILD=DIR         where everything made goes (build)
#   PREFIX, DESTDIR   where install puts it (/usr/local)
#   V=1               show whole commands
#   WERROR=1          make warnings errors
#   TESTS=ARGUMENTS   what check and distcheck pass to pytest
#   CC, CPPFLAGS, CFLAGS, LDFLAGS and SYSROOT (for a cross build) go to configure on the first
#   run, and stay the defaults for that BUILD until "make clean".

BUILD ?= build
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man

all:
.PHONY: all check test-programs unit-tests install uninstall dist distcheck bench format clean
.PHONY: lint lint-format lint-tidy lint-shell lint-python lint-man
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

# $(call step,LABEL) opens a recipe that makes one file.
ifeq ($(V),1)
step = @mkdir -p $(@D)
else ifneq ($(findstring s,$(firstword -$(MAKEFLAGS))),)
Q := @
step = @mkdir -p $(@D)
else
Q := @
step = @mkdir -p $(@D) && printf '  %-7s %s\n' $(1) $(patsubst $(BUILD)/%,%,$@)
endif

MAKEFLAGS += --no-builtin-rules --no-print-directory

# Configuration. A ./configure that was run by hand speaks for the default BUILD.

CONFIG := $(firstword $(if $(filter build,$(BUILD)),$(wildcard config.mak)) $(BUILD)/config.mak)
ifneq ($(filter-out clean format,$(or $(MAKECMDGOALS),all)),)
include $(CONFIG)
endif
ifeq ($(origin CC),default)
CC := $(or $(FOUND_CC),$(CC))
endif
ifeq ($(origin AR),default)
AR := $(or $(FOUND_AR),$(AR))
endif

$(BUILD)/configure: configure.ac
	$(call step,GEN)
	@command -v autoconf >/dev/null || { echo "autoconf is missing; install it" >&2; exit 1; }
	$(Q)cd $(@D) && autoconf --force -o $(@F) "$(CURDIR)/$<"

$(BUILD)/config.mak: $(BUILD)/configure
	$(call step,GEN)
	$(Q)cd $(@D) && ./configure $(if $(Q),--quiet) --host="$$($(CC) -dumpmachine)" \
		$(foreach name,CC CPPFLAGS CFLAGS LDFLAGS SYSROOT,$(if $($(name)),$(name)='$($(name))'))

# Building. A file named NAME_main.c is the program NAME; the rest of its directory is a library.

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes -Wstrict-prototypes \
	-Wno-unused-parameter $(if $(filter 1,$(WERROR)),-Werror)
OP_CPPFLAGS := -std=gnu11 -D_GNU_SOURCE -DOP_VERSION=\"$(VERSION)\" -I. \
	$(patsubst -I%,-isystem %,$(DEP_CFLAGS) $(CHECK_CFLAGS)) $(CPPFLAGS)
COMPILE := $(CC) $(OP_CPPFLAGS) -pthread $(WARNINGS) $(CFLAGS)
LINK := $(CC) -pthread $(CFLAGS) -Wl,--as-needed $(LDFLAGS)
OP_LIBS := $(DEP_LIBS) -lm

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out %_main.c,$(wildcard $(1)/*.c)))
programs = $(patsubst %_main.c,$(BUILD)/bin/%,$(notdir $(wildcard $(1:=/*_main.c))))

ARCHIVES := $(BUILD)/lib/opcontrol.a $(BUILD)/lib/opreport.a $(BUILD)/lib/libop.a
PROGRAMS := $(call programs,opcontrol opreport)
BENCH_PROGRAMS := $(call programs,bench)
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/test_*.c))
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/*.c))
MAN_PAGES := $(wildcard man/*.[1-8])

all: $(PROGRAMS) $(BENCH_PROGRAMS)
test-programs: $(TEST_PROGRAMS)
unit-tests: $(UNIT_TESTS)

# This file changes when the commands do, so that new flags rebuild everything.
COMMANDS := $(strip $(COMPILE) $(LINK) $(OP_LIBS))
ifneq ($(COMMANDS),$(strip $(file <$(BUILD)/commands)))
.PHONY: $(BUILD)/commands
endif
$(BUILD)/commands: $(CONFIG)
	@mkdir -p $(@D) && printf '%s\n' '$(subst ','\'',$(COMMANDS))' >$@

$(BUILD)/obj/%.o: %.c $(BUILD)/commands
	$(call step,CC)
	$(Q)$(COMPILE) $(FILE_CFLAGS) -MMD -MP -c $< -o $@

# The directory is a prerequisite so that a deleted source leaves the archive.
$(BUILD)/lib/%.a: $$(call objects,$$*) %/.
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) rcs $@ $(filter %.o,$^)

$(BUILD)/bin/%: $(BUILD)/obj/$$(basename $$(wildcard */$$*_main.c)).o $(ARCHIVES)
	$(call step,LD)
	$(Q)$(LINK) $^ $(OP_LIBS) -o $@

$(BUILD)/tests/test_%: $(BUILD)/obj/tests/unit/test_%.o $(BUILD)/obj/tests/unit/unit.o $(ARCHIVES)
	$(call step,LD)
	$(Q)$(LINK) $^ $(OP_LIBS) $(CHECK_LIBS) -o $@

$(BUILD)/obj/tests/unit/%.o: FILE_CFLAGS = $(if $(CHECK_LIBS),,$(error \
	Check was not found; install it (Debian: check) and run "make clean"))
$(BUILD)/obj/tests/programs/%.o: FILE_CFLAGS = -fno-omit-frame-pointer

$(BUILD)/tests/programs/%: $(BUILD)/obj/tests/programs/%.o $(BUILD)/lib/libop.a
	$(call step,LD)
	$(Q)$(LINK) $^ $(OP_LIBS) -o $@

-include $(wildcard $(foreach kind,obj tidy,$(BUILD)/$(kind)/*/*.d $(BUILD)/$(kind)/*/*/*.d))

BY_HAND := autom4te.cache config.log config.mak config.status configure

clean:
	$(Q)rm -rf $(BUILD) $(if $(filter build,$(BUILD)),$(BY_HAND))

# Tests and benchmarks

RUN_PYTHON := OPMUX_BUILD="$(abspath $(BUILD))" PYTHONDONTWRITEBYTECODE=1 $(PYTHON)

check: all test-programs unit-tests
	$(Q)$(RUN_PYTHON) -m pytest $(TESTS)

bench: all test-programs
	$(Q)echo "Mapping 32 events to counters"; $(BUILD)/bin/mapping; status=$$?; \
	for script in $(filter-out bench/common.py,$(wildcard bench/*.py)); do \
		$(RUN_PYTHON) $$script || status=1; \
	done; exit $$status

# Installing and releasing

man_path = "$(DESTDIR)$(MANDIR)/man$(subst .,,$(suffix $(1)))/$(notdir $(1))"

install: $(PROGRAMS)
	$(Q)install -D -m 755 -t "$(DESTDIR)$(BINDIR)" $(PROGRAMS)
	$(Q)set -e; $(foreach page,$(MAN_PAGES),install -D -m 644 $(page) $(call man_path,$(page));)

uninstall:
	$(Q)rm -f $(foreach program,$(notdir $(PROGRAMS)),"$(DESTDIR)$(BINDIR)/$(program)") \
		$(foreach page,$(MAN_PAGES),$(call man_path,$(page)))

RELEASE := opmux-$(VERSION)
DISTRIBUTED := $(wildcard *.md COPYING Makefile configure.ac setup.cfg .ci .clang-* .gitignore \
	bench docs libop man opcontrol opreport scripts tests)

dist: $(BUILD)/$(RELEASE).tar.gz

.PHONY: $(BUILD)/$(RELEASE).tar.gz
$(BUILD)/$(RELEASE).tar.gz:
	$(call step,TAR)
	$(Q)tar -czf $@ --transform='s,^,$(RELEASE)/,S' --sort=name \
		--owner=0 --group=0 --exclude=__pycache__ --exclude=oprofile_data $(DISTRIBUTED)

distcheck: dist
	+$(Q)MAKE="$(MAKE)" scripts/distcheck $(BUILD)/$(RELEASE).tar.gz

# Lint

C_DIRECTORIES := bench libop opcontrol opreport tests/programs tests/unit
C_SOURCES := $(wildcard $(C_DIRECTORIES:=/*.c))
C_HEADERS := $(wildcard $(C_DIRECTORIES:=/*.h))

lint: lint-format lint-shell lint-python lint-man lint-tidy

lint-format:
	$(Q)clang-format --dry-run -Werror $(C_SOURCES) $(C_HEADERS)

lint-shell:
	$(Q)shellcheck -x .ci/run $(wildcard scripts/*)

lint-python:
	$(Q)$(PYTHON) -m flake8 bench tests
	$(Q)$(PYTHON) -m mypy --cache-dir=$(BUILD)/mypy bench

lint-man:
	$(Q)mandoc -Tlint -Wwarning $(MAN_PAGES) </dev/null

lint-tidy: $(C_SOURCES:%.c=$(BUILD)/tidy/%.ok)

$(BUILD)/tidy/%.ok: %.c .clang-tidy
	$(call step,TIDY)
	$(Q)$(CC) $(OP_CPPFLAGS) -MM -MP -MT $@ -MF $(@:.ok=.d) $<
	$(Q)report=$$(clang-tidy --quiet $< -- $(OP_CPPFLAGS) 2>&1) || \
		{ printf '%s\n' "$$report"; exit 1; }
	@touch $@

format:
	$(Q)clang-format -i $(C_SOURCES) $(C_HEADERS)
