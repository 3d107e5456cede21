/* ACPI and SMBIOS. Each table is copied to the heap at its exact size, so that ASan sees a read past it. */
#include "boot/parse/acpi.h"
#include "boot/parse/bytes.h"
#include "boot/parse/multiboot.h"
#include "boot/parse/power.h"
#include "boot/parse/senders.h"
#include "boot/parse/smbios.h"
#include "src/lib/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define HEADER(revision) [8] = (revision), [35] = 0

static const uint8_t madt[] = {
    HEADER(1), 0, 0, 0xE0, 0xFE, 1, 0, 0, 0,
    /* clang-format off */
    0, 8, 0, 32, 1, 0, 0, 0,                              /* enabled */
    0, 8, 1, 33, 2, 0, 0, 0,                              /* may be plugged in later */
    0, 8, 2, 0xFF, 1, 0, 0, 0,                            /* a placeholder */
    4, 6, 0xFF, 0, 0, 1,                                  /* not a CPU */
    0, 8, 3, 40, 1, 0, 0, 0,                              /* the boot CPU */
    9, 16, 0, 0, 32, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0,     /* the first again */
    9, 16, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0,      /* ID 256 */
    /* clang-format on */
};

/* A 16550 in memory at 0xFEDC9000 with 32-bit registers, at 57600 baud, with a clock of 48 MHz. */
static const uint8_t spcr[80] = {
    HEADER(3), [36] = 0x12, [40] = 0, 32,          0,    3,    0x00, 0x90,
    0xDC,      0xFE,        [58] = 6, [76] = 0x00, 0x6C, 0xDC, 0x02,
};

/* A USB debug port, then a 16550 at port 0x2F8. */
static const uint8_t dbg2[112] = {
    HEADER(0), [36] = 44, [40] = 2,  [45] = 34, [56] = 0x02, 0x80, [62] = 22, [79] = 34, [90] = 0x00,
    0x80,      [96] = 22, [100] = 1, 8,         0,           1,    0xF8,      0x02,
};

static const char structures[] = "\x00\x09\0\0\x01\x02\0\0\x03"
                                 "Vendor\0"
                                 "1.2  \0"
                                 "01/02/2020\0\0"
                                 "\x04\x04\0\0\0\0"
                                 "\x01\x06\0\0\x02\x09"
                                 "Other\0"
                                 "Acme\0\0"
                                 "\x7F\x04\0\0\0";

/* A machine check source with one bank, a generic one that is polled, and a generic one with ID 7 that sends
 * NMIs. */
static const uint8_t hest[236] = {
    HEADER(1), [36] = 3, [72] = 1, [108] = 9, [115] = 1, [172] = 9, [174] = 7, [179] = 1, [204] = 4};

static char senders[256];

static void note_sender(const char *table, const char *text)
{
    text_append(senders, sizeof senders, "%s: %s;", table, text);
}

static void the_madt_and_the_hest_name_what_sends_nmis(void **state)
{
    (void)state;
    acpi_madt_senders(&(struct acpi_table){.bytes = madt, sizeof madt}, note_sender);
    acpi_hest_senders(&(struct acpi_table){.bytes = hest, sizeof hest}, note_sender);
    assert_string_equal(senders, "MADT: the chipset's NMI line, on LINT1;"
                                 "HEST: the firmware, to report a hardware error of source 7;");
}

static uint8_t *copy(const void *bytes, size_t size)
{
    return memcpy(malloc(size), bytes, size);
}

static void set_number(uint8_t *at, uint64_t value, size_t size)
{
    memcpy(at, &value, size);
}

static void seal(uint8_t *table, const char *signature, size_t size)
{
    for (size_t i = 0; i < 4; i++)
        table[i] = (uint8_t)signature[i];
    set_number(table + 4, size, 4);
    table[9] = (uint8_t)(table[9] - bytes_sum(table, size));
}

static void a_table_is_found_only_when_all_on_the_way_is_sound(void **state)
{
    (void)state;
    uint8_t *table = copy(madt, sizeof madt), xsdt[52] = {0}, rsdp[36] = "RSD PTR ";
    seal(table, "APIC", sizeof madt);
    set_number(xsdt + 44, (uintptr_t)table, 8);
    seal(xsdt, "XSDT", sizeof xsdt);
    rsdp[15] = 2;
    rsdp[8] = (uint8_t)-bytes_sum(rsdp, 20);
    set_number(rsdp + 24, (uintptr_t)xsdt, 8);

    assert_ptr_equal(acpi_find(rsdp, "APIC").bytes, table);
    assert_int_equal(acpi_find(rsdp, "APIC").size, sizeof madt);
    assert_true(!acpi_find(rsdp, "SPCR").bytes && !acpi_find(rsdp, "SPCR").problem);
    assert_true(!acpi_find(NULL, "APIC").bytes && !acpi_find(NULL, "APIC").problem);
    table[50]++;
    assert_true(acpi_find(rsdp, "APIC").bad_checksum && acpi_find(rsdp, "APIC").bytes);
    table[7] = 0xFF;
    assert_string_equal(acpi_find(rsdp, "APIC").problem, "its length is impossible");
    xsdt[7] = 0xFF;
    assert_string_equal(acpi_find(rsdp, "APIC").problem, "the root table is damaged");
    rsdp[10]++;
    assert_string_equal(acpi_find(rsdp, "APIC").problem, "the RSDP is damaged");
    free(table);
}

static void the_madt_gives_each_enabled_cpu_once(void **state)
{
    (void)state;
    struct acpi_table table = {.bytes = madt, .size = sizeof madt};
    uint32_t ids[16] = {40};
    assert_int_equal(acpi_add_cpus(&table, ids, 1), 3);
    assert_true(ids[0] == 40 && ids[1] == 32 && ids[2] == 256);
    assert_null(table.problem);

    table.size--;
    assert_int_equal(acpi_add_cpus(&table, ids, 1), 2);
    assert_non_null(table.problem);
}

static void spcr_and_dbg2_give_their_ports(void **state)
{
    (void)state;
    struct uart uart;
    assert_true(acpi_dbg2_uart(&(struct acpi_table){.bytes = dbg2, .size = sizeof dbg2}, &uart));
    assert_true(!uart.mmio && uart.address == 0x2F8 && uart.stride == 1);

    uint8_t *bytes = copy(spcr, sizeof spcr);
    struct acpi_table table = {.bytes = bytes, .size = sizeof spcr};
    assert_true(acpi_spcr_uart(&table, &uart));
    assert_true(uart.mmio && uart.address == 0xFEDC9000 && uart.stride == 4 && uart.access_bytes == 4);
    assert_true(uart.baud == 0 && uart.default_baud == 57600 && uart.clock_hz == 48000000);

    bytes[36] = 3; /* a PL011 */
    assert_false(acpi_spcr_uart(&table, &uart));
    assert_string_equal(table.problem, "its port is not a 16550");
    table.problem = NULL;
    set_number(bytes + 44, 0, 8); /* redirection is off */
    assert_true(!acpi_spcr_uart(&table, &uart) && !table.problem);
    free(bytes);
}

static bool read_smbios(const uint8_t *bytes, size_t size, struct smbios *ret_smbios)
{
    uint8_t entry[24] = "_SM3_";
    set_number(entry + 12, size, 4);
    set_number(entry + 16, (uintptr_t)bytes, 8);
    return smbios_read(entry, ret_smbios);
}

static void smbios_gives_the_strings_that_exist(void **state)
{
    (void)state;
    struct smbios smbios;
    assert_true(read_smbios((const uint8_t *)structures, sizeof structures, &smbios));
    assert_string_equal(smbios.bios_vendor, "Vendor");
    assert_string_equal(smbios.bios_version, "1.2");
    assert_string_equal(smbios.bios_date, "01/02/2020");
    assert_string_equal(smbios.system_vendor, "Acme");
    assert_string_equal(smbios.system_product, "");

    assert_false(read_smbios((const uint8_t *)structures, 50, &smbios));
    assert_true(smbios.bios_vendor[0] && !smbios.system_vendor[0]);
    assert_false(smbios_read("_DMI_", &smbios));
}

static struct smbios system_with(const uint8_t uuid[16], const char *serial)
{
    uint8_t bytes[64] = {1, 24, [7] = 1};
    struct smbios smbios;
    memcpy(bytes + 8, uuid, 16);
    memcpy(bytes + 24, serial, strlen(serial) + 1);
    assert_true(read_smbios(bytes, 24 + strlen(serial) + 2, &smbios));
    return smbios;
}

static void smbios_identifies_a_machine_unless_it_has_only_placeholders(void **state)
{
    (void)state;
    static const uint8_t zeros[16], one[16] = {7, 1}, other[16] = {7, 2};
    static const uint8_t amis[16] = {0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0, 7, 0, 8, 0, 9};
    assert_int_equal(system_with(one, "CZ2741").identity, system_with(one, "CZ2741").identity);
    assert_int_not_equal(system_with(one, "CZ2741").identity, system_with(one, "CZ2742").identity);
    assert_int_not_equal(system_with(one, "CZ2741").identity, system_with(other, "CZ2741").identity);
    assert_true(system_with(zeros, "CZ2741").is_unique && system_with(one, "Default string").is_unique);
    assert_false(system_with(zeros, "0123456789").is_unique || system_with(amis, "Default string").is_unique);
}

static void read_as_everything(const uint8_t *bytes, size_t size)
{
    acpi_madt_senders(&(struct acpi_table){.bytes = bytes, size}, note_sender);
    acpi_hest_senders(&(struct acpi_table){.bytes = bytes, size}, note_sender);
    struct acpi_table table = {.bytes = bytes, .size = size};
    struct uart uart;
    struct smbios smbios;
    uint32_t *ids = calloc(acpi_max_cpus(&table) + 1, sizeof *ids);
    assert_in_range(acpi_add_cpus(&table, ids, 1), 1, acpi_max_cpus(&table) + 1);
    free(ids);
    if (acpi_spcr_uart(&table, &uart) || acpi_dbg2_uart(&table, &uart))
        assert_true(uart.address && uart.access_bytes <= uart.stride && uart.stride <= 4);
    read_smbios(bytes, size, &smbios);
    assert_non_null(memchr(smbios.bios_vendor, 0, sizeof smbios.bios_vendor));
}

static void damaged_tables_are_never_overrun(void **state)
{
    (void)state;
    const struct acpi_table samples[] = {
        {.bytes = hest, .size = sizeof hest},
        {.bytes = madt, .size = sizeof madt},
        {.bytes = spcr, .size = sizeof spcr},
        {.bytes = dbg2, .size = sizeof dbg2},
        {.bytes = (const uint8_t *)structures, .size = sizeof structures},
    };
    uint64_t random = 1;
    for (unsigned round = 0; round < 40000; round++) {
        const struct acpi_table *sample = &samples[round % COUNT_OF(samples)];
        random = random * 6364136223846793005UL + 1442695040888963407UL;
        size_t size = round & 4 ? sample->size : 1 + (random >> 8 & 0xFF) % sample->size;
        uint8_t *bytes = copy(sample->bytes, size);
        bytes[(random >> 24 & 0xFF) % size] = (uint8_t)(random >> 32);
        bytes[(random >> 40 & 0xFF) % size] = (uint8_t)(random >> 61);
        read_as_everything(bytes, size);
        free(bytes);
    }
}

/* One state of _CST. Its register is in address space `space`, where 1 is I/O. */
#define C_STATE(space, port, type)                                                                          \
    0x12, 0x1E, 4, 0x11, 0x14, 0x0A, 0x11, 0x82, 0x0C, 0, (space), 8, 0, 0, (port)&0xFF, (port) >> 8, 0, 0, \
        0, 0, 0, 0, 0x79, 0, 0x0A, (type), 0x0A, 9, 0

static void only_the_ports_of_deep_c_states_are_taken_from_any_part_of_a_table(void **state)
{
    static const uint8_t ssdt[] = {C_STATE(1, 0x414, 2), C_STATE(1, 0x414, 2),    C_STATE(1, 0x60, 2),
                                   C_STATE(1, 0xCFC, 3), C_STATE(0x7F, 0x420, 3), C_STATE(1, 0x430, 7),
                                   C_STATE(1, 0x415, 3)};
    uint16_t ports[4];
    (void)state;
    assert_int_equal(acpi_add_idle_ports(&(struct acpi_table){.bytes = ssdt, sizeof ssdt}, ports, 0, 4), 2);
    assert_memory_equal(ports, ((uint16_t[]){0x414, 0x415}), 2 * sizeof *ports);
    assert_int_equal(acpi_add_idle_ports(&(struct acpi_table){.bytes = ssdt, sizeof ssdt}, ports, 0, 1), 1);
    for (size_t size = 1; size < sizeof ssdt - 3; size++) {
        uint8_t *cut = memcpy(malloc(size), ssdt, size);
        assert_in_range(acpi_add_idle_ports(&(struct acpi_table){.bytes = cut, size}, ports, 0, 4), 0, 1);
        free(cut);
    }
}

static void the_fadt_and_the_dsdt_say_how_to_power_off(void **state)
{
    static const uint8_t fadt[148] = {[41] = 0x10, [64] = 0x04, 0x06, [76] = 0x08, 0x06, [141] = 0x20};
    static const uint8_t dsdt[] = {0x08, '_', 'S', '5', '_', 0x12, 0x08, 4, 0x0A, 7, 0, 0, 0};
    (void)state;
    struct acpi_power power = acpi_fadt_power(&(struct acpi_table){.bytes = fadt, sizeof fadt});
    assert_true(power.control_port == 0x604 && power.timer_port == 0x608 && power.dsdt == 0x2000);
    power = acpi_fadt_power(&(struct acpi_table){.bytes = fadt, 78});
    assert_true(power.control_port == 0x604 && !power.timer_port && power.dsdt == 0x1000);
    assert_int_equal(acpi_soft_off_type(&(struct acpi_table){.bytes = dsdt, sizeof dsdt}), 7);
    assert_int_equal(acpi_soft_off_type(&(struct acpi_table){.bytes = dsdt, 9}), -1);
}

static void each_loaders_command_line_gives_the_same_options(void **state)
{
    static const char *const cases[][3] = {
        {"/my tree/pmudrill.mb only=nmi/*", "qemu", " only=nmi/*"},
        {"kernel seed=2", "qemu", " seed=2"},
        {"http://server/kernel seed=2", "iPXE", " seed=2"},
        {"only=nmi/* seed=2", "GRUB 2.06", "only=nmi/* seed=2"},
        {"seed = 2", "GRUB 2.06", "seed = 2"},
        {"pmudrill.mb", "", ""},
    };
    char name[16];
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(multiboot_options(cases[i][0], cases[i][1]), cases[i][2]);
    multiboot_module_name(name, sizeof name, "/tmp/a.drill more/words");
    assert_string_equal(name, "a.drill");
}

static void room_is_found_in_ram_and_around_what_is_loaded(void **state)
{
    const struct address_ranges ram = {
        (const struct address_range[]){{0x200000, 0x300000}, {0x100000, 0x108000}}, 2};
    const struct address_ranges used = {
        (const struct address_range[]){{0x103000, 0x103001}, {0x100000, 0x101800}}, 2};
    const struct address_range anywhere = {0x100000, UINT32_MAX};
    (void)state;
    assert_int_equal(multiboot_find_room(ram, used, anywhere, 0x1000), 0x102000);
    assert_int_equal(multiboot_find_room(ram, used, anywhere, 0x4000), 0x104000);
    assert_int_equal(multiboot_find_room(ram, used, anywhere, 0x5000), 0x200000);
    assert_int_equal(multiboot_find_room(ram, used, (struct address_range){0x100000, 0x204000}, 0x5000), 0);
    assert_int_equal(multiboot_find_room(ram, used, anywhere, UINT64_MAX - 0xFFF), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_loaders_command_line_gives_the_same_options),
        cmocka_unit_test(room_is_found_in_ram_and_around_what_is_loaded),
        cmocka_unit_test(only_the_ports_of_deep_c_states_are_taken_from_any_part_of_a_table),
        cmocka_unit_test(the_fadt_and_the_dsdt_say_how_to_power_off),
        cmocka_unit_test(the_madt_and_the_hest_name_what_sends_nmis),
        cmocka_unit_test(a_table_is_found_only_when_all_on_the_way_is_sound),
        cmocka_unit_test(the_madt_gives_each_enabled_cpu_once),
        cmocka_unit_test(spcr_and_dbg2_give_their_ports),
        cmocka_unit_test(smbios_gives_the_strings_that_exist),
        cmocka_unit_test(smbios_identifies_a_machine_unless_it_has_only_placeholders),
        cmocka_unit_test(damaged_tables_are_never_overrun),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
