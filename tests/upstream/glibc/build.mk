# Builds glibc's thread tests against the installed libc, in a directory where `unpack` has created src/.
# The file `tests` lists the built tests, one a line, with their arguments.
makefile_directory := $(dir $(lastword $(MAKEFILE_LIST)))
source_directories := src/nptl src/sysdeps/pthread src/rt
vpath %.c $(source_directories)
vpath %.cc $(source_directories)
MAKEFLAGS += --no-builtin-rules

# With -I, glibc's private sigevent layout would shadow the installed one.
CPPFLAGS := -include $(makefile_directory)prelude.h -Isrc -Isrc/private $(addprefix -idirafter ,$(source_directories) src/support)
CFLAGS := -O2 -g1 -w -pthread -std=gnu11 -fgnu89-inline
CXXFLAGS := -O2 -g1 -w -pthread -std=gnu++11
LDFLAGS := -rdynamic -Wl,-rpath,'$$ORIGIN'

all_names := $(sort $(basename $(notdir $(wildcard $(foreach d,$(source_directories),$d/tst-*.c $d/tst-*.cc)))))
modules := $(foreach name,$(all_names),$(if $(findstring mod,$(name)),$(name)))
non_tests := $(modules) %aux tst-cancel4-common tst-cancel-self-cleanup
# glibc ships cancelx1 but does not run it.
variants := %-static %-time64 tst-cancelx1
# cond12 and cond13 SIGKILL their parent when they fail; the others require gdb, set the machine's clock,
# or run for minutes.
unsupported := tst-cond12 tst-cond13 tst-clock2 tst-setuid1 tst-eintr1 tst-pthread-gdb-attach
# These use libc internals or its old symbol versions.
internal := tst-compat-forwarder tst-stackguard1 tst-tls5
tests := $(filter-out $(non_tests) $(variants) $(unsupported) $(internal),$(all_names))

# $(1) is the test's name.
arguments-tst-cancel7 = --command 'exec ./$(1)'
arguments-tst-cancelx7 = --command 'exec ./$(1)'
arguments-tst-exec4 = ./$(1)
arguments-tst-mqueue7 = -- ./$(1)
arguments-tst-oddstacklimit = --command ./tst-basic1
arguments-tst-umask1 = $(1).temp

tests: $(tests) Makefile $(makefile_directory)build.mk
	$(file >$@)$(foreach t,$(tests),$(file >>$@,$t $(call arguments-$t,$t)))

# cancel4 and cancel5 read a file of this name.
Makefile:
	cp src/nptl/Makefile $@

excluded_support := tst-% test-% %-container %time64 README% resolv_% links-dso% check_% support_format_% \
	support_quote_blob_main support_test_compare_string_main support_descriptors
support := $(filter-out $(excluded_support),$(basename $(notdir $(wildcard src/support/*.c))))
libsupport.a: $(support:%=support/%.o)
	$(AR) rcs $@ $^
support/%.o: src/support/%.c $(makefile_directory)prelude.h
	@mkdir -p support
	$(CC) $(CPPFLAGS) $(CFLAGS) -include elf.h -fPIC -fexceptions -c $< -o $@

link_arguments = $(filter %.o,$^) libsupport.a $(LDFLAGS) -Wl,--no-as-needed $(linked_modules) -Wl,--as-needed -lm
%: %.c libsupport.a
	$(CC) $(CPPFLAGS) $(CFLAGS) $< $(link_arguments) -o $@
%: %.cc libsupport.a
	$(CXX) $(CPPFLAGS) $(CXXFLAGS) $< $(link_arguments) -o $@
%.o: %.c
	$(CC) $(CPPFLAGS) $(CFLAGS) -c $< -o $@
%.so: %.c libsupport.a
	$(CC) $(CPPFLAGS) $(CFLAGS) -shared -fPIC -Wl,-soname,$@ $< $(link_arguments) -o $@

tst-cancelx% tst-cleanupx% tst-oncex%: private CFLAGS += -fexceptions
tst-oncey%: private CFLAGS += -fno-exceptions -fno-asynchronous-unwind-tables
tst-cleanup2 tst-cleanupx2: private CFLAGS += -fno-builtin
tst-execstack: private LDFLAGS += -Wl,-z,noexecstack
tst-execstack-mod.so: private LDFLAGS += -Wl,-z,execstack

tst-cleanup4: tst-cleanup4aux.o
tst-cleanupx4: tst-cleanupx4aux.o

# Modules that a test loads with dlopen.
tst-atfork2 tst-atfork3 tst-atfork4 tst-create1 tst-join7: tst-%: tst-%mod.so
tst-execstack: tst-execstack-mod.so
tst-pt-tls4: tst-tls4moda.so tst-tls4modb.so
tst-tls3 tst-tls3-malloc: tst-tls3mod.so
tst-stack4: tst-stack4mod-19-19.so
tst-stack4mod-19-19.so: tst-stack4mod.c
	$(CC) $(CPPFLAGS) $(CFLAGS) -shared -fPIC $< -o tst-stack4mod.so
	for i in $$(seq 0 19); do for j in $$(seq 0 19); do cp tst-stack4mod.so tst-stack4mod-$$i-$$j.so; done; done

# Modules that a test links.
tst-_res1 tst-_res1mod2.so tst-audit-threads tst-fini1: private linked_modules = $(filter %.so,$^)
tst-_res1: tst-_res1mod1.so tst-_res1mod2.so
tst-_res1mod2.so: tst-_res1mod1.so
tst-audit-threads: tst-audit-threads-mod2.so
tst-fini1: tst-fini1mod.so
