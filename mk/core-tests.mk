# The portable core's tests on the host. Each program takes from the archive only the helpers that it uses.
CORE_TESTS := $(addsuffix _test,access discovery driver_events driver_handler emit entry explore history checker_counts checker_cpu \
                checker_errata checker_nmis checker_conditions checker_details checker_delivery checker_mixtures checker_states checker_rules checker_samplers limits lib plan policy resume runner schedule script script_errors trace window)
CORE_TEST_HELPERS := $(patsubst %,$(BUILD)/core-tests/tests/unit/%.o,core_rig fake_hal fake_machine history invariants records stepper)

# Much of the core shares a file with code that needs a real machine, which the linker has to drop.
$(BUILD)/core-sanitized/%.o: C_FLAGS += -ffunction-sections
$(CORE_SOURCES:%.c=$(BUILD)/core-sanitized/%.o): mk/core-tests.mk

$(BUILD)/core-tests/%.o: %.c
	$(call making,CC)
	$(CC) $(C_FLAGS) -D_GNU_SOURCE $(SANITIZE) $(TEST_OPTIMISATION) -c $< -o $@

# Most tests take longer to compile than to run. These two files run for every record of thousands of histories.
TEST_OPTIMISATION := -O0
$(patsubst %,$(BUILD)/core-tests/tests/unit/%.o,history invariants): TEST_OPTIMISATION := -O2

$(BUILD)/core-tests/%.asm.o: %.asm
	$(call making,ASM)
	nasm -f elf64 -Werror $< -o $@

$(BUILD)/core-tests/libhelpers.a: $(CORE_TEST_HELPERS)
	$(call making,AR)
	rm -f $@
	$(AR) qcsD $@ $^

$(CORE_TESTS:%=$(BUILD)/tests/%): $(BUILD)/tests/%: $(BUILD)/core-tests/tests/unit/%.o \
    $(BUILD)/core-tests/libhelpers.a $(CORE_LIBRARY_SANITIZED)
	$(call making,LINK)
	$(CC) $(SANITIZE) $(filter %.o,$^) -Wl,--gc-sections,--start-group $(filter %.a,$^) -Wl,--end-group -lcmocka -o $@

# The stepper counts instructions, so these have none of the sanitizers'.
$(BUILD)/tests/access_test: $(BUILD)/core-tests/arch/x86/access.asm.o $(BUILD)/core/arch/x86/access.o

SCRIPT_FUZZ_SOURCES := tests/fuzz/script_fuzz.c $(BUILD)/scenarios.c src/pmu/names.c src/pmu/pmu.c \
                       $(wildcard src/script/*.c src/run/lower.c src/run/compile.c src/run/common_counters.c src/run/operands.c src/lib/*.c arch/x86/emit/*.c)

$(BUILD)/core-fuzz/%.o: %.c
	$(call making,CC)
	clang $(C_FLAGS) $(SANITIZE) -O0 -ffunction-sections $(FUZZ_COVERAGE) -c $< -o $@

# Only the parser guides the search. The coverage tables would keep the linker from dropping anything.
$(BUILD)/core-fuzz/src/script/%.o $(BUILD)/core-fuzz/src/lib/list.o: FUZZ_COVERAGE := -fsanitize=fuzzer-no-link

$(BUILD)/tests/script_fuzz: $(SCRIPT_FUZZ_SOURCES:%.c=$(BUILD)/core-fuzz/%.o)
	$(call making,LINK)
	clang $(SANITIZE) -fsanitize=fuzzer $^ -Wl,--gc-sections -o $@

CHECKER_FUZZ_SOURCES := tests/fuzz/checker_fuzz.c tests/unit/history.c tests/unit/invariants.c tests/unit/fake_hal.c src/lib/text.c src/unit/entry.c \
    $(wildcard $(patsubst %,src/%/*.c,check check/counters pmu result))

$(BUILD)/core-fuzz/src/check/%.o: FUZZ_COVERAGE := -fsanitize=fuzzer-no-link

$(BUILD)/tests/checker_fuzz: $(CHECKER_FUZZ_SOURCES:%.c=$(BUILD)/core-fuzz/%.o)
	$(call making,LINK)
	clang $(SANITIZE) -fsanitize=fuzzer $^ -Wl,--gc-sections -o $@

UNIT_TESTS    += $(CORE_TESTS:%=$(BUILD)/tests/%)
TEST_FIXTURES += $(BUILD)/tests/script_fuzz $(BUILD)/tests/checker_fuzz
