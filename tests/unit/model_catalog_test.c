/* The catalogue, the plugin's arguments and its instruction decoder. */
#include <string.h>

#include "emu/qemu/opcode.h"
#include "tests/unit/model_rig.h"

static void check_table(const struct catalog_switch *table, size_t count,
                        const struct catalog_switch *(*find)(const char *), bool named[BEHAVIOUR_COUNT])
{
    for (const struct catalog_switch *one = table; one < table + count; one++) {
        assert_ptr_equal(find(one->name), one);
        assert_true(*one->description && *one->source && one->one_in);
        assert_int_equal(one->behaviour >= QUIRK_FIRST, table == catalog_quirks);
        assert_non_null(catalog_pick_pmu(&one, 1));
        assert_false(catalog_applies(one, catalog_find_pmu("none")));
        named[one->behaviour] = true;
    }
}

static void every_behaviour_has_a_name_and_a_pmu(void **state)
{
    bool named[BEHAVIOUR_COUNT] = {[BEHAVIOUR_NONE] = true};

    (void)state;
    check_table(catalog_faults, catalog_fault_count, catalog_find_fault, named);
    check_table(catalog_quirks, catalog_quirk_count, catalog_find_quirk, named);
    assert_null(memchr(named, false, sizeof named));
    for (size_t i = 0; i < catalog_pmu_count; i++) {
        const struct catalog_pmu *pmu = &catalog_pmus[i];
        assert_int_equal(generation_find(pmu->generation ? pmu->generation : pmu->name) != NULL,
                         pmu->traits != 0);
    }
}

static void picking_prefers_zen2_then_skylake(void **state)
{
    const struct catalog_switch *switches[] = {catalog_find_fault("storm"), catalog_find_fault("dead-fixed"),
                                               catalog_find_quirk("short-period"),
                                               catalog_find_quirk("hygon")};

    (void)state;
    assert_string_equal(catalog_pick_pmu(switches, 0)->name, "amd-zen2");
    assert_string_equal(catalog_pick_pmu(switches, 1)->name, "amd-zen2");
    assert_string_equal(catalog_pick_pmu(switches, 2)->name, "intel-skylake");
    assert_string_equal(catalog_pick_pmu(switches, 3)->name, "intel-haswell");
    assert_null(catalog_pick_pmu(switches, 4));
}

static void arguments_are_read(void **state)
{
    const char *const arguments[] = {"skid=100000", "seed=7",    "fault=storm",
                                     "fault=storm", "stats=a=b", "pmu=amd-k10"};
    struct settings settings;

    (void)state;
    assert_true(settings_parse(&settings, COUNT_OF(arguments), arguments));
    assert_int_equal(settings.skid, 100000);
    assert_int_equal(settings.seed, 7);
    assert_int_equal(settings.switch_count, 1);
    assert_string_equal(settings.stats_path, "a=b");
    assert_true(settings_parse(&settings, 1, &arguments[5]));
    assert_int_equal(settings.skid, 12);
}

static void bad_arguments_are_named(void **state)
{
    static const struct {
        const char *arguments[3], *message;
    } cases[] = {
        {{"seed=1"}, "pmu=NAME is required"},
        {{"pmu=z80"}, "unknown PMU 'z80'"},
        {{"skid=100001"}, "skid must be a number from 0 to 100000, not '100001'"},
        {{"skid=-1"}, "not '-1'"},
        {{"skid="}, "not ''"},
        {{"seed=99999999999999999999"}, "seed must be"},
        {{"quirk=storm"}, "unknown quirk 'storm'"},
        {{"speed=1"}, "unknown argument 'speed=1'"},
        {{"pmu=amd-zen2", "fault=dead-fixed"}, "the PMU amd-zen2 cannot have 'dead-fixed'"},
        {{"pmu=intel-skylake", "quirk=kvm-guest", "fault=status-set-ignored"}, "takes away"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct settings settings;
        int count = 0;
        while (count < 3 && cases[i].arguments[count])
            count++;
        assert_false(settings_parse(&settings, count, cases[i].arguments));
        assert_non_null(strstr(settings.error, cases[i].message));
    }
}

static void instructions_are_classified(void **state)
{
    static const struct {
        const char *bytes;
        enum opcode opcode;
    } cases[] = {
        {"\x90", OPCODE_PLAIN},
        {"\xF3\x90", OPCODE_PLAIN},
        {"\xAA", OPCODE_PLAIN},
        {"\xFF\xC0", OPCODE_PLAIN},
        {"\x87\xC8", OPCODE_PLAIN},
        {"\x0F", OPCODE_PLAIN},
        {"\x66\x66", OPCODE_PLAIN},
        {"\x0F\x22\xC0", OPCODE_PLAIN},
        {"\x75\x02", OPCODE_CONDITIONAL},
        {"\xF3\xC3", OPCODE_BRANCH},
        {"\x48\xCF", OPCODE_IRET},
        {"\x0F\x01\xC8", OPCODE_MONITOR},
        {"\x41\xFF\xE7", OPCODE_BRANCH},
        {"\x0F\x84", OPCODE_CONDITIONAL},
        {"\xCD\x40", OPCODE_INT},
        {"\xF3\x48\xAB", OPCODE_REP_STRING},
        {"\xF0\xFF\x07", OPCODE_LOCKED},
        {"\x87\x07", OPCODE_LOCKED},
        {"\x3E\x0F\x30", OPCODE_WRMSR},
        {"\x0F\x32", OPCODE_RDMSR},
        {"\x0F\x33", OPCODE_RDPMC},
        {"\x0F\xA2", OPCODE_CPUID},
        {"\xF4", OPCODE_HLT},
        {"\x0F\x01\xC9", OPCODE_MWAIT},
        {"\x0F\x01\xD8", OPCODE_VMRUN},
        {"\x44\x0F\x22\xC0", OPCODE_WRITE_CR8},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(opcode_classify((const uint8_t *)cases[i].bytes, strlen(cases[i].bytes), true),
                         cases[i].opcode);
    assert_int_equal(opcode_classify((const uint8_t *)"\x48\xCF", 2, false), OPCODE_PLAIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_behaviour_has_a_name_and_a_pmu),
        cmocka_unit_test(picking_prefers_zen2_then_skylake),
        cmocka_unit_test(arguments_are_read),
        cmocka_unit_test(bad_arguments_are_named),
        cmocka_unit_test(instructions_are_classified),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
