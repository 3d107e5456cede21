# The speed figures. handwritten.efi is the image with a plain C loop in place of the battery.
.PHONY: bench

HANDWRITTEN_SOURCES := tests/bench/handwritten.c $(wildcard src/options/*.c src/pmu/*.c) src/lib/text.c \
    src/unit/entry.c src/report/log.c

$(BUILD)/tests/handwritten.efi: $(call image_objects,$(IMAGE_SOURCES) $(HANDWRITTEN_SOURCES)) boot/uefi/image.lds
	$(call making,LINK)
	$(IMAGE_LINK) $(filter %.o,$^) -o $@

TEST_FIXTURES += $(BUILD)/tests/handwritten.efi

bench:
	@scripts/install-packages.sh run test $(if $(NESTED),nested)
	@$(MAKE) -s -j$$(nproc) all $(BUILD)/tests/handwritten.efi
	@tests/bench/bench.sh

.PHONY: policy-table
policy-table: all
	@scripts/policy-table.sh
