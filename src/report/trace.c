/* The events before a finding as one timeline, and the PMU's registers, with their bits in words. */
#include "src/pmu/control.h"
#include "src/pmu/msr.h"
#include "src/report/log.h"
#include "src/report/report.h"

enum {
    TEXT_BYTES = 256
};

static void describe_counters(char *text, const char *lead, uint64_t counters)
{
    text_append(text, TEXT_BYTES, "%s%s", lead, counters ? "" : " none");
    while (counters) {
        char name[PMU_MAX_NAME];
        pmu_counter_name(take_bit(&counters), name);
        text_append(text, TEXT_BYTES, " %s", name);
    }
}

static void describe_config(char *text, const struct pmu *pmu, unsigned counter, uint64_t control)
{
    static const char *const rings[] = {"no ring", "kernel", "user", "all rings"};
    struct pmu_state state = {0};
    state.registers[pmu->counters[counter].control] = control;
    struct pmu_config config = pmu_decode(pmu, counter, state.registers);
    text_append(text, TEXT_BYTES, "%s", config.enabled ? "enabled" : "disabled");
    /* On NetBurst the event and the rings are in another register. */
    if (!pmu->netburst && control & pmu_control_field(counter))
        text_append(text, TEXT_BYTES, ", %s, %s", pmu_event_names[config.event], rings[config.rings]);
    if (config.sides == PMU_GUEST || config.sides == PMU_HOST)
        text_append(text, TEXT_BYTES, ", %s only", config.sides == PMU_GUEST ? "guest" : "host");
    if (config.interrupt)
        text_append(text, TEXT_BYTES, ", interrupt");
}

static void describe_fixed(char *text, const struct pmu *pmu, uint64_t control)
{
    for (uint64_t set = pmu->present & ~PMU_GENERAL_SET; set;) {
        unsigned counter = take_bit(&set);
        if (!(control & pmu_control_field(counter)))
            continue;
        text_append(text, TEXT_BYTES, "%sfixed%u ", *text ? "; " : "", counter - PMU_FIRST_FIXED);
        describe_config(text, pmu, counter, control);
    }
    if (!*text)
        text_append(text, TEXT_BYTES, "all disabled");
}

static void describe_register(char *text, const struct pmu *pmu, pmu_reg reg, uint64_t value)
{
    static const char *const leads[PMU_ROLES] = {
        [ROLE_GLOBAL_CONTROL] = "enabled:", [ROLE_GLOBAL_STATUS] = "overflowed:",
        [ROLE_GLOBAL_CLEAR] = "clears:",    [ROLE_GLOBAL_SET] = "sets:",
        [ROLE_IN_USE] = "in use:",          [ROLE_PEBS_ENABLE] = "precise:"};
    const struct pmu_register *r = &pmu->registers[reg];
    if (r->role == ROLE_COUNTER || r->role == ROLE_NARROW) {
        int64_t events = pmu_signed(pmu, r->counter, value);
        text_append(text, TEXT_BYTES, events < 0 ? "%ld to go" : "%ld past zero",
                    events < 0 ? -events : events);
    } else if (r->role == ROLE_SELECTOR) {
        describe_config(text, pmu, r->counter, value);
    } else if (r->role == ROLE_FIXED_CONTROL) {
        describe_fixed(text, pmu, value);
    } else if (r->role == ROLE_IBS_CONTROL) {
        text_append(text, TEXT_BYTES, "%s, period %llu%s",
                    value & pmu_enable_bits(pmu, r->counter) ? "enabled" : "disabled",
                    (value & IBS_MAX_COUNT) * IBS_COUNT_UNIT,
                    value & pmu_ibs_valid_bit(pmu, r->counter) ? ", valid" : "");
    } else if (leads[r->role]) {
        describe_counters(
            text, leads[r->role],
            (value & pmu->present) |
                (value & STATUS_PEBS_BUFFER && pmu_has(pmu, PMU_PEBS) ? BIT(PMU_PEBS_BUFFER) : 0));
    }
}

static void log_register(const struct pmu *pmu, pmu_reg reg, uint64_t value, char *text)
{
    char name[PMU_MAX_NAME];
    pmu_register_name(pmu, reg, name);
    log_text("name", name);
    log_hex("msr", pmu->registers[reg].msr);
    log_hex("value", value);
    describe_register(text, pmu, reg, value);
}

/* The text of a kind that has none here depends on the record. */
static const char *const texts[RECORD_KINDS] = {
    [REC_OTHER] = "an access that faulted, or that the checker does not follow",
    [REC_UNTIMED] = "the image has waited",
    [REC_SVM] = "SVM is enabled",
    [REC_NMI] = "an NMI arrives",
    [REC_SENT] = "an NMI was sent to this CPU on purpose",
    [REC_ACKNOWLEDGED] = "the handler has seen the flag of a sent NMI",
    [REC_EPOCH] = "older overflows can no longer account for an NMI",
    [REC_TRIAL_END] = "a trial ends, and the next begins",
    [REC_UNSURE] = "nothing is judged until the next reset",
    [REC_RESET] = "every register has been made clean",
    [REC_LEFT_MASKED] = "the driver has finished, with LVTPC masked",
    [REC_REFUSED] = "the driver's write raised #GP",
    [REC_STORM] = "the NMIs did not stop",
    [REC_UNMET] = "the expectation on this line does not hold",
    [REC_DAMAGE] = "the interrupted code is not as it was",
};

static const char *event_name(const struct record *record)
{
    return record->flags & RECORD_SNAPSHOT ? "witness"
           : record->flags & RECORD_RDPMC
               ? "rdpmc"
               : record_names[record->kind == REC_SNAPSHOT_END ? REC_LVT_READ : record->kind];
}

static void log_event(const struct report *report, const struct timeline_entry *entry)
{
    static const char *const dispositions[] = {
        [NMI_HANDLED] = "the driver handled it",
        [NMI_FORGIVEN] = "the driver found nothing, and forgave it",
        [NMI_UNKNOWN] = "the driver found nothing: unknown NMI",
        [NMI_OBSERVED] = "no driver was asked",
        [NMI_ENDLESS] = "the handler was cut short",
        [NMI_FAULTED] = "the handler faulted",
        [NMI_UNACKNOWLEDGED] = "the handler did not acknowledge",
    };
    const struct record *record = &entry->record;
    enum record_kind kind = record->kind;
    char text[TEXT_BYTES];
    char counter[PMU_MAX_NAME];
    text_format(text, sizeof text, "%s", texts[kind] ? texts[kind] : "");
    pmu_counter_name(record->reg, counter);
    if (kind == REC_READ || kind == REC_WRITE) {
        log_register(&report->cpus[entry->cpu].pmu, record->reg, record->value, text);
    } else if (kind == REC_WORK) {
        text_append(text, sizeof text, "%u instructions in ring %d", (uint32_t)record->value,
                    record->flags & RECORD_USER ? 3 : 0);
    } else if (kind == REC_NMI) {
        log_hex("rip", record->value);
    } else if (kind == REC_NMI_END) {
        text_append(text, sizeof text, "%s", dispositions[record->extra]);
    } else if (kind == REC_LVT_READ || kind == REC_SNAPSHOT_END || kind == REC_LVT_WRITE) {
        log_hex("value", record->value);
        text_append(text, sizeof text, "%s", record->value & HAL_LVT_MASKED ? "masked" : "not masked");
    } else if (kind == REC_BUFFER) {
        struct buffer_look look = buffer_look_unpack(record->value);
        text_append(text, sizeof text, "the PEBS buffer holds %u bytes of %u, and interrupts at %u",
                    look.used, look.capacity, look.threshold);
    } else if (kind == REC_START) {
        text_append(text, sizeof text, "an event with period %lu goes on counter %s", record->value, counter);
    } else if (kind == REC_PERIOD) {
        text_append(text, sizeof text, "counter %s is to be reloaded with period %lu", counter,
                    record->value);
    } else if (kind == REC_HALT) {
        text_append(text, sizeof text, "the halt is over:%s%s",
                    record->value & HALT_NMI ? " an NMI came" : " no NMI came",
                    record->value & HALT_TIMER ? ", and the timer did" : "");
    } else if (kind == REC_SAVE) {
        text_append(text, sizeof text, "counter %s is given up, and %ld events left are saved", counter,
                    (int64_t)record->value);
    } else if (kind == REC_THROTTLE) {
        text_append(text, sizeof text, "counter %s interrupts too often, and stops sampling", counter);
    } else if (kind == REC_SWITCH) {
        text_append(text, sizeof text, record->value == NO_VARIABLE ? "to no task%s" : "to task %s",
                    record->value == NO_VARIABLE ? "" : report->scenario->variables[record->value].name);
    }
    if (record->flags & RECORD_GUEST)
        text_append(text, sizeof text, "; in the guest");
    if (record->flags & RECORD_NESTED)
        text_append(text, sizeof text, "; it came inside the last handler");
    if (record->flags & RECORD_IN_SHADOW)
        text_append(text, sizeof text, "; it came straight after a MOV to SS");
    if (record->flags & RECORD_OVERFLOW)
        text_append(text, sizeof text, "; this shows an overflow");
    log_text("text", text);
}

void report_trace(const struct report *report, unsigned most)
{
    const struct result *result = report->result;
    const struct placed_finding *first = &result->all.findings[0];
    unsigned end = result->timeline_count;
    uint64_t zero = first->finding.tsc;
    for (unsigned i = 0; i < result->timeline_count; i++) {
        if (result->timeline[i].cpu != first->cpu)
            continue;
        end = most < result->timeline_count ? i + 1 : end;
        zero = result->timeline[i].record.tsc;
    }
    for (unsigned i = end > most ? end - most : 0; i < end; i++) {
        const struct timeline_entry *entry = &result->timeline[i];
        int64_t ns = (int64_t)(entry->record.tsc - zero) * 1000 / (int64_t)(hal_tsc_per_ms() / 1000 + 1);
        log_begin("# trace cpu=%u ns=%ld line=%u what=%s", entry->cpu, ns, entry->record.line,
                  event_name(&entry->record));
        log_event(report, entry);
        log_end();
    }
}

void report_dump(const struct report *report)
{
    unsigned cpu = report->result->all.findings[0].cpu;
    const struct pmu *pmu = &report->cpus[cpu].pmu;
    for (pmu_reg reg = 1; reg < pmu->register_count; reg++) {
        char text[TEXT_BYTES] = "";
        if (!pmu_holds_state(pmu, reg))
            continue;
        log_begin("# dump cpu=%u", cpu);
        log_register(pmu, reg, report->result->dump.registers[reg], text);
        log_text("text", text);
        log_end();
    }
}
