#include "tests/unit/core_rig.h"

#include "src/pmu/netburst.h"
#include "src/unit/entry.h"
#include "src/unit/unit.h"
#include "tests/unit/invariants.h"

struct rig rig;

static void note_finding(void *context, const struct finding *finding, enum certainty certainty)
{
    (void)context;
    rig.finding = *finding;
    text_append(rig.found, sizeof rig.found, "%s%s%s", *rig.found ? "," : "",
                finding_types[finding->kind].name, certainty == CERTAIN ? "" : "?");
}

static void choose_processor(enum rig_pmu pmu)
{
    if (pmu == WITH_IBS) {
        fake_amd(0x17);
        fake_leaf(0x80000001, 0)->ecx |= 1U << 10 | 1U << 3;
        fake_leaf(0x8000001B, 0)->eax = 0x17;
        fake_msr(AMD_IBS_CONTROL)->value = 0x100;
    } else if (pmu == WITH_PEBS) {
        fake_intel(0x5E, 4, 4, 3);
        fake_leaf(1, 0)->edx |= 1U << 21;
        fake_leaf(1, 0)->ecx |= 1U << 15;
        fake_msr(IA32_PERF_CAPABILITIES)->value |= 3 << 8;
    } else if (pmu == ZEN2 || pmu == ZEN4)
        fake_amd(pmu == ZEN2 ? 0x17 : 0x19);
    else if (pmu == SKYLAKE)
        fake_intel(0x5E, 4, 4, 3);
    else if (pmu == NEHALEM || pmu == HASWELL)
        fake_intel(pmu == NEHALEM ? 0x1A : 0x3C, 3, 4, 3);
    else
        fake_netburst();
}

void rig_start(enum rig_pmu pmu, const char *policy)
{
    char error[200];
    memset(&rig, 0, sizeof rig);
    choose_processor(pmu);
    pmu_discover(&rig.pmu);
    pmu_survey(&rig.pmu, false, &rig.entry);
    pmu_take(&rig.pmu, &rig.entry);
    pmu_clean_state(&rig.pmu, &rig.entry, &rig.clean);
    probe_init(&rig.probe, &rig.pmu);
    checker_init(&rig.checker, &rig.pmu, &rig.clean, &rig.calibration,
                 (struct checker_listener){.found = note_finding});
    units_init(&rig.units, &rig.probe, &rig.clean);
    probe_lvt_write(&rig.probe, HAL_LVT_NMI);
    for (unsigned i = 0; i < 8; i++) /* so that the unmask is long ago */
        note(REC_OTHER);
    judged();
    assert_true(policy_parse(&rig.policy, policy, "", error, sizeof error));
    driver_init(&rig.driver, &rig.units, &rig.policy);
    rig.frame = (struct hal_nmi_frame){.rip = 0x1000, .rsp = 0x8000};
    fake.write_count = 0;
}

uint64_t *hardware(pmu_reg reg)
{
    assert_int_not_equal(reg, 0);
    return &fake_msr(rig.pmu.registers[reg].msr)->value;
}

int64_t hardware_value(unsigned counter)
{
    return pmu_signed(&rig.pmu, counter, *hardware(rig.pmu.counters[counter].value));
}

bool hardware_runs(unsigned counter)
{
    pmu_reg global = rig.pmu.shared[ROLE_GLOBAL_CONTROL];
    return *hardware(rig.pmu.counters[counter].control) & pmu_enable_bits(&rig.pmu, counter) &&
           (!global || *hardware(global) & BIT(counter));
}

void hardware_count(unsigned counter, uint64_t events)
{
    const struct pmu_counter *registers = &rig.pmu.counters[counter];
    uint64_t sum = *hardware(registers->value) + events;
    *hardware(registers->value) = sum & registers->mask;
    if (sum > registers->mask && rig.pmu.netburst)
        *hardware(registers->control) |= CCCR_OVF;
    else if (sum > registers->mask && pmu_has(&rig.pmu, PMU_GLOBAL))
        *hardware(rig.pmu.shared[ROLE_GLOBAL_STATUS]) |= BIT(counter);
}

void hardware_mask(void)
{
    if (pmu_has(&rig.pmu, PMU_AUTO_MASK))
        fake.lvt |= HAL_LVT_MASKED;
}

void raw_load(unsigned counter, int64_t value)
{
    probe_write(&rig.probe, rig.pmu.counters[counter].value,
                (uint64_t)value & rig.pmu.counters[counter].mask);
}

void raw_start(unsigned counter, int64_t value, struct pmu_config config)
{
    pmu_reg control = rig.pmu.counters[counter].control;
    raw_load(counter, value);
    if (rig.pmu.netburst)
        probe_write(&rig.probe, rig.pmu.escr[config.event], netburst_escr(&rig.pmu, config));
    probe_write(&rig.probe, control, pmu_encode(&rig.pmu, counter, config));
}

void raw_stop(unsigned counter)
{
    pmu_reg control = rig.pmu.counters[counter].control;
    probe_write(&rig.probe, control, *hardware(control) & ~pmu_enable_bits(&rig.pmu, counter));
}

struct snapshot enter_nmi(void)
{
    probe_enter_nmi(&rig.probe, &rig.frame, rig.probe.main.head.done, 0);
    struct snapshot snapshot = units_snapshot(&rig.units);
    snapshot.lvt = probe_end_snapshot(&rig.probe, 0);
    return snapshot;
}

void raw_nmi(enum disposition disposition)
{
    struct snapshot snapshot = enter_nmi();
    rig.units.list[0]->acknowledge(&rig.units, &snapshot);
    if (snapshot.lvt & HAL_LVT_MASKED && rig.driver.lvt == HAL_LVT_NMI)
        probe_lvt_write(&rig.probe, HAL_LVT_NMI);
    if (disposition == NMI_OBSERVED)
        probe_acknowledge_mail(&rig.probe);
    probe_leave_nmi(&rig.probe, disposition, 0);
}

enum disposition driver_nmi(void)
{
    bool masked = enter_nmi().lvt & HAL_LVT_MASKED;
    enum disposition disposition = driver_handle_nmi(&rig.driver, &rig.frame, masked);
    probe_leave_nmi(&rig.probe, disposition, 0);
    return disposition;
}

const struct checker *judged(void)
{
    probe_check_mail(&rig.probe);
    for (const struct record *record; (record = probe_take(&rig.probe));) {
        checker_judge(&rig.checker, record);
        assert_invariants(&rig.checker);
    }
    return &rig.checker;
}

void look(void)
{
    units_snapshot(&rig.units);
}

void note(enum record_kind kind)
{
    probe_note(&rig.probe, kind, 0, 0, 0);
}

void pass_epochs(unsigned count)
{
    while (count--)
        note(REC_EPOCH);
}

const char *take_findings(void)
{
    static char taken[sizeof rig.found];
    judged();
    memcpy(taken, rig.found, sizeof taken);
    *rig.found = '\0';
    return taken;
}

void give_up_waiting(void)
{
    look();
    pass_epochs(11 * LATEST_NMI_EPOCHS);
}
