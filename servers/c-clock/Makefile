BUILD ?= build
CFLAGS ?= -O2 -g
CLANG_TIDY ?= clang-tidy
SPEC ?= ../../spec
FUZZ_ROUNDS ?= 3000
FUZZ_SEED ?= 1

# Apart from CFLAGS, so that setting those does not lose them.
BASE_FLAGS := -std=c11 -D_POSIX_C_SOURCE=200809L -I. -Wall -Wextra -Wpedantic -Wconversion -Wshadow

LIBRARY := $(filter-out src/main.c,$(wildcard src/*.c wire/*.c))
TEST_SUPPORT := test/support.c test/json.c
TESTS := test/fuzz.c $(wildcard test/*_test.c)
SOURCES := src/main.c $(LIBRARY) $(TEST_SUPPORT) $(TESTS)

objects = $(1:%.c=$(BUILD)/%.o)
OBJECTS := $(call objects,$(SOURCES))
TEST_PROGRAMS := $(TESTS:%.c=$(BUILD)/%)
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) -lm

.PHONY: all check fuzz lint clean

all: $(BUILD)/clock

check: $(TEST_PROGRAMS)
	@set -e; for test in $(filter %_test,$^); do echo $$test; $$test $(SPEC); done
	$(BUILD)/test/fuzz $(SPEC) $(FUZZ_ROUNDS) $(FUZZ_SEED)

fuzz: FUZZ_ROUNDS = 50000
fuzz: $(BUILD)/test/fuzz
	$< $(SPEC) $(FUZZ_ROUNDS) $(FUZZ_SEED)

# A process for each file: the analyser's va_list check carries state between files, and then errs at random.
lint:
	printf '%s\n' $(SOURCES) | xargs -I {} $(CLANG_TIDY) --quiet {} -- $(BASE_FLAGS) $(CPPFLAGS)

# Only what this file makes, since BUILD can name any folder.
clean:
	rm -f $(BUILD)/clock $(TEST_PROGRAMS) $(OBJECTS) $(OBJECTS:.o=.d)
	@rmdir $(sort $(dir $(OBJECTS))) $(BUILD) 2>/dev/null || true

$(BUILD)/clock: $(call objects,src/main.c $(LIBRARY))
	$(LINK)

$(TEST_PROGRAMS): %: %.o $(call objects,$(TEST_SUPPORT) $(LIBRARY))
	$(LINK)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(OBJECTS:.o=.d)
