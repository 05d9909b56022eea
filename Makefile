# SPDX-License-Identifier: GPL-2.0-or-later
#
# Targets: all check install uninstall dist distcheck lint format bench test-programs clean
#          driver install-driver install-dkms debcheck vm-matrix vm-debug soak check-sanitized fuzz
#          bench-accuracy bench-live
#
#   BUILD=DIR         where everything made goes (build)
#   PREFIX, DESTDIR   where install puts it (/usr/local)
#   PMU_TABLES=FILE   what scripts/pmu-tables made, for install to take if it exists (the cached one)
#   KDIR=DIR          the kernel headers for the driver (the running kernel's)
#   V=1               show whole commands
#   WERROR=1          make warnings errors
#   TESTS=ARGUMENTS   what check, distcheck and vm-* pass to pytest
#   BENCHMARKS=FILES  which scripts bench runs (all)
#   LIVE=ARGUMENTS    what bench-live passes to its script (try --help); KEEP=DIR keeps its sessions
#   FUZZ_SECONDS=N    how long fuzz runs each target (600); FUZZERS=NAMES picks them
#   CC, CPPFLAGS, CFLAGS, LDFLAGS and SYSROOT (for a cross build) go to configure on the first
#   run, and stay the defaults for that BUILD until "make clean".

BUILD ?= build
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
BINDIR ?= $(PREFIX)/bin
INCLUDEDIR ?= $(PREFIX)/include
LIBDIR ?= $(PREFIX)/lib
LIBEXECDIR ?= $(PREFIX)/libexec
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions
KDIR ?= /lib/modules/$(shell uname -r)/build
MANDIR ?= $(PREFIX)/share/man
PMU_TABLES ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/opmux/pmu-tables
UNITDIR ?= $(PREFIX)/lib/systemd/system

all:
.PHONY: bench-accuracy bench-live programs sanitized check-sanitized fuzz fuzzers
.PHONY: all check test-programs unit-tests install uninstall dist distcheck bench format clean
.PHONY: driver install-driver install-dkms debcheck vm-matrix vm-debug soak
.PHONY: lint lint-driver lint-layers lint-format lint-tidy lint-shell lint-python lint-man lint-page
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
ifneq ($(filter-out clean format driver install-driver,$(or $(MAKECMDGOALS),all)),)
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
LINK := $(CC) $(SYSROOT:%=--sysroot=%) -pthread $(CFLAGS) -Wl,--as-needed $(LDFLAGS)
OP_LIBS := $(DEP_LIBS) -lm

# $(call below,DIRECTORIES,PATTERN) lists what matches in them and in their sub-folders.
below = $(wildcard $(foreach depth,/ /*/ /*/*/,$(1:=$(depth)$(2))))
objects_named = $(patsubst %.c,$(BUILD)/obj/%.o,$(call below,$(1),$(2)))
objects = $(filter-out %_main.o,$(call objects_named,$(1),*.c))
programs = $(patsubst %_main.c,$(BUILD)/bin/%,$(notdir $(call below,$(1),*_main.c)))
main_object = $(call objects_named,opcontrol opreport $(OPTIONAL) $(TOOLS),$(1)_main.c)

# Each of these programs has a folder, and a library that nothing else needs.
OPTIONAL := $(filter-out $(LEFT_OUT),$(wildcard optop opserve))
TOOLS := bench/programs tests/replay
ARCHIVES := $(patsubst %,$(BUILD)/lib/%.a,tests/replay $(OPTIONAL) opcontrol opreport libop opmark) \
	$(if $(SANITIZED),$(BUILD)/obj/tests/fuzz/intern.o)
SONAME := libopmark.so.1
LIBRARIES := $(BUILD)/lib/libopmark.a $(BUILD)/lib/libopmark.so
EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))
PROGRAMS := $(call programs,opcontrol opreport $(OPTIONAL))
BENCH_PROGRAMS := $(call programs,$(TOOLS))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/tests/%,$(notdir $(call below,tests/unit,test_*.c)))
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/*.c))
FUZZERS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
MAN_PAGES := $(filter-out $(LEFT_OUT:%=man/%.1),$(wildcard man/*.[1-8]))

all: $(PROGRAMS) $(LIBRARIES) $(EXAMPLES) $(BENCH_PROGRAMS)
programs: $(PROGRAMS)
test-programs: $(TEST_PROGRAMS)
unit-tests: $(UNIT_TESTS) fuzzers
fuzzers: $(FUZZERS:%=$(BUILD)/tests/fuzz_%)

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

# The assembler embeds these files, unseen by -MMD.
$(BUILD)/obj/opreport/html/html.o $(BUILD)/obj/opreport/html/diff.o: \
	$(wildcard opreport/html/page/*.* opreport/html/page/*/*)
$(BUILD)/obj/opserve/routes.o: $(wildcard opserve/page/*)
$(BUILD)/obj/libop/events/preset_file.o: libop/events/presets.txt

# The folders are prerequisites so that a deleted source leaves the archive. Members are appended,
# since files of different folders may share a name.
$(BUILD)/lib/%.a: $$(call objects,$$*) $$(call below,$$*,.)
	$(call step,AR)
	$(Q)rm -f $@ && $(AR) qcs $@ $(filter %.o,$^)

$(BUILD)/obj/optop/%.o $(BUILD)/tidy/optop/%.ok: FILE_CFLAGS = $(optop_CFLAGS)
$(BUILD)/obj/opserve/%.o $(BUILD)/tidy/opserve/%.ok: FILE_CFLAGS = $(opserve_CFLAGS)

$(BUILD)/bin/%: $$(call main_object,$$*) $(ARCHIVES)
	$(call step,LD)
	$(Q)$(LINK) $^ $($*_LIBS) $(OP_LIBS) -o $@

# Scripts run "bash opcontrol", so that name goes to a script which starts the program.
$(BUILD)/bin/opcontrol: opcontrol/cli/opcontrol.sh $(BUILD)/libexec/opmux/opcontrol
	$(call step,GEN)
	$(Q)install -m 755 $< $@

$(BUILD)/libexec/opmux/opcontrol: $(call main_object,opcontrol) $(ARCHIVES)
	$(call step,LD)
	$(Q)$(LINK) $^ $(OP_LIBS) -o $@

# The marking library goes into other people's programs. It is never unloaded, since threads call it
# when they exit, and it binds its symbols at once, since its first call may be in a signal handler.
$(BUILD)/obj/opmark/%.o: FILE_CFLAGS = -fPIC -fvisibility=hidden -fno-lto

$(BUILD)/lib/libopmark.a: $(BUILD)/lib/opmark.a
	$(call step,GEN)
	$(Q)cp $< $@

$(BUILD)/lib/$(SONAME): $(call objects,opmark)
	$(call step,LD)
	$(Q)$(LINK) -shared -Wl,-soname,$(SONAME),-z,nodelete,-z,now $^ -o $@

$(BUILD)/lib/libopmark.so: $(BUILD)/lib/$(SONAME)
	$(call step,GEN)
	$(Q)ln -sf $(SONAME) $@

# Examples include <opmark.h>, as its users do.
$(BUILD)/obj/examples/%.o $(BUILD)/tidy/examples/%.ok: FILE_CFLAGS = -Iopmark

$(BUILD)/examples/%: $(BUILD)/obj/examples/%.o $(BUILD)/lib/opmark.a
	$(call step,LD)
	$(Q)$(LINK) $^ -o $@

$(BUILD)/tests/test_%: $$(call objects_named,tests/unit,test_$$*.c) \
		$(call objects,tests/support) $(ARCHIVES)
	$(call step,LD)
	$(Q)$(LINK) $^ $(OP_LIBS) $(CHECK_LIBS) -o $@

# Without libFuzzer, a fuzz target only replays the files that it is given.
FUZZ_MAIN ?= $(BUILD)/obj/tests/fuzz/replay.o

$(BUILD)/tests/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(BUILD)/obj/tests/fuzz/fuzz.o \
		$(filter %.o,$(FUZZ_MAIN)) $(ARCHIVES)
	$(call step,LD)
	$(Q)$(LINK) $(filter -%,$(FUZZ_MAIN)) $^ $(OP_LIBS) -o $@

$(BUILD)/obj/tests/unit/%.o $(BUILD)/obj/tests/support/%.o: FILE_CFLAGS = $(if $(CHECK_LIBS),,$(error \
	Check was not found; install it (Debian: check) and run "make clean"))
$(BUILD)/obj/tests/programs/%.o: FILE_CFLAGS = -fno-omit-frame-pointer

$(BUILD)/tests/programs/%: $(BUILD)/obj/tests/programs/%.o $(BUILD)/lib/libop.a $(BUILD)/lib/opmark.a
	$(call step,LD)
	$(Q)$(LINK) $^ $(OP_LIBS) -o $@

-include $(call below,$(BUILD)/obj/* $(BUILD)/tidy/*,*.d)

BY_HAND := autom4te.cache config.log config.mak config.status configure

clean:
	$(Q)rm -rf $(BUILD) $(if $(filter build,$(BUILD)),$(BY_HAND))

# The driver. Each kernel gets its own directory, named after where its headers really are.

DRIVER_BUILD = $(BUILD)/driver/$(subst /,_,$(realpath $(KDIR)))
DKMS_SOURCE = $(DESTDIR)/usr/src/$(RELEASE)

driver:
	+$(Q)scripts/build-driver "$(KDIR)" $(DRIVER_BUILD)

install-driver: driver
	+$(Q)scripts/build-driver "$(KDIR)" $(DRIVER_BUILD) modules_install \
		INSTALL_MOD_PATH="$(DESTDIR)" INSTALL_MOD_DIR=updates
	$(Q)$(if $(DESTDIR),,depmod "$$(cut -d '"' -f 2 "$(KDIR)/include/generated/utsrelease.h")")

install-dkms:
	$(Q)install -D -m 644 -t "$(DKMS_SOURCE)/driver" driver/Kbuild $(wildcard driver/*.[ch])
	$(Q)install -D -m 644 -t "$(DKMS_SOURCE)/libop/model" libop/model/rotation.h \
		libop/model/budget.h
	$(Q)sed 's/#MODULE_VERSION#/$(VERSION)/' driver/dkms.conf >"$(DKMS_SOURCE)/dkms.conf"
	@echo "Now run: dkms install opmux/$(VERSION)"

# Tests and benchmarks

RUN_PYTHON := OPMUX_BUILD="$(abspath $(BUILD))" PYTHONDONTWRITEBYTECODE=1 \
	PYTHONPATH=$(CURDIR)/bench:$(CURDIR)/tests/support:$(CURDIR)/tests/replay $(PYTHON)

check: all test-programs unit-tests
	$(Q)$(RUN_PYTHON) -m pytest $(TESTS)

# Warnings are the business of the ordinary build.
SANITIZE := -O1 -gline-tables-only -fno-omit-frame-pointer -fsanitize=address,undefined \
	-fno-sanitize-recover=all -w
FUZZ_SECONDS ?= 600

sanitized:
	+$(Q)$(MAKE) BUILD=$(BUILD)/sanitized SANITIZED=1 CC=clang CFLAGS="$(SANITIZE)" \
		programs unit-tests

check-sanitized: all test-programs sanitized
	$(Q)OPMUX_SANITIZED=1 $(RUN_PYTHON) -m pytest $(TESTS)

fuzz:
	+$(Q)$(MAKE) BUILD=$(BUILD)/fuzz SANITIZED=1 CC=clang FUZZ_MAIN=-fsanitize=fuzzer \
		CFLAGS="$(SANITIZE) -fsanitize=fuzzer-no-link" fuzzers
	$(Q)tests/fuzz/run $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZERS)

vm-matrix: GUESTS := x86_64:6.1 x86_64:6.12 x86_64:7.3 arm64:6.1 arm64:6.12
vm-debug: GUESTS := x86_64:debug
vm-matrix vm-debug:
	$(Q)OPMUX_GUESTS="$(GUESTS)" $(RUN_PYTHON) -m pytest tests/vm $(TESTS)

soak:
	$(Q)OPMUX_GUESTS="x86_64:debug x86_64:7.3 arm64:6.12" $(RUN_PYTHON) -m pytest -rP \
		tests/vm/soak.py $(TESTS)

bench-accuracy: all
	$(Q)$(RUN_PYTHON) bench/accuracy/accuracy.py

bench-live: all $(BUILD)/tests/programs/heat
	$(Q)bash -c '. scripts/packages.sh && install_live_packages'
	$(Q)$(RUN_PYTHON) bench/live/live.py $(KEEP:%=--keep=%) $(LIVE)

BENCHMARKS := $(BUILD)/bin/mapping $(wildcard bench/accuracy/*.py bench/cost/*.py)

bench: all test-programs
	$(Q)status=0; for name in $(BENCHMARKS); do case $$name in \
		*.py) $(RUN_PYTHON) $$name;; \
		*) echo "Mapping 32 events to counters"; $$name;; \
	esac || status=1; done; exit $$status

# Installing and releasing

TABLES_DIR = $(DESTDIR)$(PREFIX)/share/opmux
man_path = "$(DESTDIR)$(MANDIR)/man$(subst .,,$(suffix $(1)))/$(notdir $(1))"

install: $(PROGRAMS) $(LIBRARIES)
	$(Q)install -D -m 755 -t "$(DESTDIR)$(BINDIR)" $(PROGRAMS)
	$(Q)install -D -m 755 -t "$(DESTDIR)$(LIBEXECDIR)/opmux" $(BUILD)/libexec/opmux/opcontrol
	$(Q)way=$$(realpath --relative-to="$(DESTDIR)$(BINDIR)" "$(DESTDIR)$(LIBEXECDIR)") && \
		sed -i "s|\.\./libexec|$$way|" "$(DESTDIR)$(BINDIR)/opcontrol"
	$(Q)set -e; $(foreach name,$(notdir $(PROGRAMS)),\
		install -D -m 644 completion/opmux.bash "$(DESTDIR)$(COMPLETIONDIR)/$(name)";)
	$(Q)set -e; $(foreach page,$(MAN_PAGES),install -D -m 644 $(page) $(call man_path,$(page));)
	$(Q)install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)" opmark/opmark.h
	$(Q)install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/lib/libopmark.a $(BUILD)/lib/$(SONAME)
	$(Q)ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libopmark.so"
	$(Q)sed 's|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@VERSION@|$(VERSION)|' \
		opmark/opmark.pc.in | install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/opmark.pc"
	$(Q)sed 's|@BINDIR@|$(BINDIR)|' opcontrol/daemon/opmux.service.in | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(UNITDIR)/opmux.service"
	$(Q)if [ -f "$(PMU_TABLES)" ]; then install -D -m 644 "$(PMU_TABLES)" "$(TABLES_DIR)/pmu-tables"; \
		else echo "Installed without the CPU vendors' tables; see docs/topdown.md"; fi

uninstall:
	$(Q)rm -f "$(DESTDIR)$(UNITDIR)/opmux.service" "$(TABLES_DIR)/pmu-tables"
	$(Q)rm -f "$(DESTDIR)$(INCLUDEDIR)/opmark.h" $(foreach name,$(notdir $(LIBRARIES)) $(SONAME) \
		pkgconfig/opmark.pc,"$(DESTDIR)$(LIBDIR)/$(name)")
	$(Q)rm -f $(foreach program,$(notdir $(PROGRAMS)),"$(DESTDIR)$(BINDIR)/$(program)" \
		"$(DESTDIR)$(COMPLETIONDIR)/$(program)") "$(DESTDIR)$(LIBEXECDIR)/opmux/opcontrol" \
		$(foreach page,$(MAN_PAGES),$(call man_path,$(page)))
	$(Q)rmdir "$(DESTDIR)$(LIBEXECDIR)/opmux" "$(TABLES_DIR)" 2>/dev/null || true

RELEASE := opmux-$(VERSION)
DISTRIBUTED := $(wildcard *.md COPYING Makefile configure.ac setup.cfg .ci .clang-* .gitignore \
	bench completion debian docs driver examples libop man opcontrol opmark opreport opserve optop \
	scripts tests)

dist: $(BUILD)/$(RELEASE).tar.gz

.PHONY: $(BUILD)/$(RELEASE).tar.gz
$(BUILD)/$(RELEASE).tar.gz:
	$(call step,TAR)
	$(Q)tar -czf $@ --transform='s,^,$(RELEASE)/,S' --sort=name \
		--owner=0 --group=0 --exclude=__pycache__ --exclude='.*_cache' --exclude=oprofile_data \
		--exclude-ignore=.gitignore $(DISTRIBUTED)

distcheck: dist
	+$(Q)MAKE="$(MAKE)" scripts/distcheck $(BUILD)/$(RELEASE).tar.gz

debcheck: dist
	$(Q)scripts/debcheck $(BUILD)/$(RELEASE).tar.gz $(STAGES)

# Lint

C_DIRECTORIES := bench/programs examples libop opcontrol opmark opreport $(OPTIONAL) tests
C_SOURCES := $(call below,$(C_DIRECTORIES),*.c)
C_HEADERS := $(call below,$(C_DIRECTORIES),*.h)
PYTHON_SCRIPTS := scripts/layers scripts/pmu-tables scripts/pmu_tables
SHELL_SCRIPTS := $(filter-out $(PYTHON_SCRIPTS),$(wildcard scripts/*))

# The driver comes first, since it may have to wait for downloads.
lint: lint-driver lint-layers lint-format lint-shell lint-python lint-man lint-page lint-tidy

lint-driver:
	$(Q)OPMUX_BUILD="$(abspath $(BUILD))" tests/vm/lint

lint-layers:
	$(Q)$(PYTHON) scripts/layers

lint-format:
	$(Q)clang-format --dry-run -Werror $(C_SOURCES) $(C_HEADERS)

lint-shell:
	$(Q)shellcheck -x .ci/run $(SHELL_SCRIPTS) tests/fuzz/run tests/vm/lint
	$(Q)shellcheck -x $(wildcard tests/install/* debian/*.post* debian/*.prerm)
	$(Q)shellcheck -x bench/live/guest.sh opcontrol/cli/opcontrol.sh completion/opmux.bash
	$(Q)shellcheck -x --check-sourced $(addprefix tests/vm/,run lib/as-user lib/enter lib/init)

lint-python:
	$(Q)$(PYTHON) -m flake8 bench tests $(PYTHON_SCRIPTS)
	$(Q)$(PYTHON) -m mypy --cache-dir=$(BUILD)/mypy bench tests/replay $(PYTHON_SCRIPTS)

lint-man:
	$(Q)mandoc -Tlint -Wwarning $(MAN_PAGES) </dev/null

# Debian's modules are here, where another build of Node.js would not look.
lint-page: export NODE_PATH := /usr/share/nodejs:/usr/lib/nodejs
lint-page: $(BUILD)/npm/installed
	$(Q)$(BUILD)/npm/node_modules/.bin/stylelint --config-basedir $(BUILD)/npm \
		opreport/html/page/*.css opreport/html/page/*/*.css
	$(Q)$(BUILD)/npm/node_modules/.bin/stylelint --config-basedir $(BUILD)/npm \
		--config $(BUILD)/npm/package.json opserve/page/*.css
	$(Q)eslint --format unix opreport/html/page opserve/page
	$(Q)tsc --project opreport/html/page
	$(Q)tsc --project opreport/html/page/diff
	$(Q)tsc --project opserve/page
	$(Q)tidy -quiet -errors --drop-empty-elements no opreport/html/page/page.html \
		opreport/html/page/diff/page.html opserve/page/index.html

# Debian has no linter for CSS. Its rule on specificity is off: it compares unrelated components.
$(BUILD)/npm/installed: opreport/html/page/package.json opreport/html/page/package-lock.json
	$(call step,NPM)
	$(Q)cp $^ $(@D) && cd $(@D) && npm ci --loglevel=error --ignore-scripts --no-audit --no-fund
	@touch $@

lint-tidy: $(C_SOURCES:%.c=$(BUILD)/tidy/%.ok)

$(BUILD)/tidy/%.ok: %.c .clang-tidy
	$(call step,TIDY)
	$(Q)$(CC) $(OP_CPPFLAGS) $(FILE_CFLAGS) -MM -MP -MT $@ -MF $(@:.ok=.d) $<
	$(Q)report=$$(clang-tidy --quiet $< -- $(OP_CPPFLAGS) $(FILE_CFLAGS) 2>&1) || \
		{ printf '%s\n' "$$report"; exit 1; }
	@touch $@

format:
	$(Q)clang-format -i $(C_SOURCES) $(C_HEADERS)
