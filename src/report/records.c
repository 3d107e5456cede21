/* A finding's trial as the checker saw it, packed, with all else that it takes to judge it again. */
#include "src/report/log.h"
#include "src/report/report.h"

#include <string.h>

enum {
    LIST_BYTES = 2000
};

struct packer {
    const struct pmu *pmu;
    unsigned cpu;
    const struct record *zero; /* times and overhead units count from this record */
    char list[LIST_BYTES + 128];
};

static void end_line(struct packer *packer)
{
    if (*packer->list)
        log_line("# records cpu=%u list=%s", packer->cpu, packer->list);
    *packer->list = '\0';
}

static void pack(struct packer *packer, const struct record *record)
{
    bool is_access = record_is_access(record);
    bool has_extra = !is_access && record->kind != REC_OTHER;
    text_append(packer->list, sizeof packer->list, "%s%s:%x:%lx:%x:%x:%ld:%lu:%u", *packer->list ? "," : "",
                record_names[record->kind], is_access ? packer->pmu->registers[record->reg].msr : record->reg,
                record->value, has_extra ? record->extra : 0, record->flags,
                (int64_t)(record->tsc - packer->zero->tsc), record->until_tsc - record->tsc,
                record->overhead_units - packer->zero->overhead_units);
    if (strlen(packer->list) > LIST_BYTES)
        end_line(packer);
}

/* The state before the first record is given as the writes that would lead to it from a clean PMU. */
static void pack_state(struct packer *packer, const struct traced_state *state, const struct pmu_state *clean)
{
    struct record record = *packer->zero;
    record.flags = 0;
    for (pmu_reg reg = 1; reg < packer->pmu->register_count; reg++) {
        record.kind = REC_WRITE;
        record.reg = reg;
        record.value = state->registers.registers[reg];
        if (pmu_holds_state(packer->pmu, reg) && record.value != clean->registers[reg])
            pack(packer, &record);
    }
    record.kind = REC_LVT_WRITE;
    record.reg = 0;
    record.value = state->lvt;
    pack(packer, &record);
}

static void report_leaves(const struct pmu_facts *facts, unsigned cpu)
{
    char list[LIST_BYTES] = "";
    for (unsigned i = 0; i < PMU_LEAVES; i++) {
        const struct hal_cpuid *leaf = &facts->leaves[i];
        text_append(list, sizeof list, "%s%x.%x:%x-%x-%x-%x", i ? "," : "", pmu_leaves[i].leaf,
                    pmu_leaves[i].subleaf, leaf->eax, leaf->ebx, leaf->ecx, leaf->edx);
    }
    log_line("# cpuid cpu=%u leaves=%s", cpu, list);
}

static void report_checker_state(const struct report *report, unsigned cpu, bool whole,
                                 const struct traced_state *state)
{
    const struct learnt *learnt = &report->result->learnt;
    const struct pmu_facts *facts = &report->cpus[cpu];
    char list[LIST_BYTES] = "";
    for (unsigned tolerance = 0; tolerance < TOLERANCES; tolerance++)
        if (learnt->tolerances[tolerance] && tolerance != NO_TOLERANCE)
            text_append(list, sizeof list, "%s%s:%lu", *list ? "," : "", tolerance_types[tolerance].name,
                        learnt->tolerances[tolerance]);
    log_begin("# ledger cpu=%u whole=%s", cpu, whole ? "yes" : "no");
    log_hex("usable", facts->pmu.usable);
    log_hex("owned", facts->pmu.owned);
    log_number("full_width", pmu_has(&facts->pmu, PMU_FULL_WIDTH));
    log_hex("capabilities", facts->pmu.capabilities);
    log_hex("samplers", facts->pmu.samplers);
    log_number("timely", learnt->timely_nmis);
    log_number("longest_skid", learnt->longest_skid);
    log_number("masking", learnt->masking_pmis);
    log_number("open", learnt->open_pmis);
    log_number("nested", learnt->nested_in_a_row);
    log_text("excuses", list);
    log_number("flagged", state->flagged);
    log_number("anonymous", state->anonymous);
    log_end();
}

/* The trial before the finding's comes too, if the trace still has it, since an NMI may have its cause there.
 */
void report_records(const struct report *report)
{
    const struct trace *trace = &report->result->trace;
    unsigned cpu = report->result->all.findings[0].cpu;
    uint64_t oldest = trace_oldest(trace);
    bool whole = trace->trial_entry >= oldest;
    uint64_t first = trace->earlier_entry >= oldest ? trace->earlier_entry
                     : whole                        ? trace->trial_entry
                                                    : oldest;
    struct packer packer = {&report->cpus[cpu].pmu, cpu, trace_entry(trace, first), ""};
    struct traced_state state = trace_state_at(trace, first);
    report_leaves(&report->cpus[cpu], cpu);
    report_checker_state(report, cpu, whole, &state);
    pack_state(&packer, &state, &report->cpus[cpu].clean);
    for (uint64_t i = first; i < trace->count; i++)
        pack(&packer, trace_entry(trace, i));
    end_line(&packer);
}

void report_calibration(const struct calibration *calibration)
{
    log_begin("# calibration");
    for (unsigned which = 0; which < CALIBRATION_VALUES; which++)
        log_number(calibration_types[which].name, calibration->of[which]);
    log_end();
}
