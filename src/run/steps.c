/* Works out the register and the value of each access in this trial, and the amount of each piece of work. */
#include "src/pmu/control.h"
#include "src/run/internal.h"

struct target target_of(struct runner *r, const struct op_access *access)
{
    uint64_t address = access->address ? (uint64_t)value_of(r, access->address) : 0;
    unsigned counter = access->counter == NO_VARIABLE ? 0 : counter_of(r, access->counter);
    pmu_reg reg =
        access->address ? pmu_find_register(r->pmu, address) : register_for(r->pmu, access, counter);
    return (struct target){
        .reg = reg,
        .msr = reg ? r->pmu->registers[reg].msr : address,
        .exists = reg || (access->address && address <= UINT32_MAX),
        .is_open = pmu_is_open(r->pmu, reg),
    };
}

uint64_t value_to_write(struct runner *r, const struct op_access *access, pmu_reg reg)
{
    uint64_t kept = pmu_protected_bits(r->pmu, reg);
    return ((uint64_t)value_of(r, access->value) & ~kept) | (r->facts->clean.registers[reg] & kept);
}

static void note_load(struct runner *r, int64_t value)
{
    if (!r->trial.distance && value < 0)
        r->trial.distance = -value;
}

static struct driver_write plan_load(struct runner *r, const struct op_drive *drive)
{
    const struct pmu *pmu = r->pmu;
    unsigned counter = counter_of(r, drive->counter);
    bool narrow = pmu->registers[pmu->counters[counter].value].role == ROLE_NARROW;
    int64_t most = narrow ? INT32_MAX : (int64_t)(pmu->counters[counter].mask >> 1);
    int64_t value =
        bounded_value(r, drive->value, -most - 1, most, "a value that this counter can be loaded with");
    int64_t period = drive->period ? bounded_value(r, drive->period, 1, INT32_MAX, "a period") : 0;
    if (drive->config.precise && value < 0)
        value = -pmu_precise_period(pmu, counter, -value);
    if (drive->config.precise && period)
        period = pmu_precise_period(pmu, counter, period);
    note_load(r, value);
    return driver_plan_load(&r->driver, counter, value, period);
}

static struct driver_write plan_start(struct runner *r, const struct op_drive *drive)
{
    unsigned counter = counter_of(r, drive->counter);
    struct pmu_config config = drive->config;
    config.event = (uint8_t)event_for(r->pmu, config.event, counter);
    config.code = event_code_of(r, drive->value);
    if (r->stopped)
        return (struct driver_write){0};
    return driver_plan_start(&r->driver, counter, config);
}

static struct driver_write plan_global(struct runner *r, const struct op_drive *drive)
{
    uint64_t counters = drive->counter == NO_VARIABLE ? r->pmu->usable : BIT(counter_of(r, drive->counter));
    if (pmu_has(r->pmu, PMU_GLOBAL))
        return driver_plan_global(&r->driver, counters, drive->verb == DRIVE_RESUME);
    scenario_error(r, "scenario", "this PMU has no global control: add 'require global'");
    return (struct driver_write){0};
}

/* The result must not be used if the scenario has stopped. */
static struct driver_write plan_drive(struct runner *r, const struct op_drive *drive)
{
    static const enum driver_stop ways[] = {[STOP_BY_ENABLE] = DRIVER_STOP_ENABLE,
                                            [STOP_BY_ZERO] = DRIVER_STOP_ZERO,
                                            [STOP_BY_RINGS] = DRIVER_STOP_RINGS};
    switch (drive->verb) {
    case DRIVE_LOAD:
        return plan_load(r, drive);
    case DRIVE_START:
        return plan_start(r, drive);
    case DRIVE_STOP:
        return driver_plan_stop(&r->driver, counter_of(r, drive->counter), ways[drive->way]);
    case DRIVE_PAUSE:
    case DRIVE_RESUME:
        break;
    }
    return plan_global(r, drive);
}

void run_drive(struct runner *r, const struct op_drive *drive)
{
    struct driver_write write = plan_drive(r, drive);
    if (!r->stopped)
        driver_apply(&r->driver, write);
}

static void prepare_access(struct runner *r, unsigned step, enum record_kind kind, pmu_reg reg, uint64_t ecx,
                           uint64_t value)
{
    struct record *record = &r->steps[step];
    struct window_slot *slot = &r->user->frame.slots[step];
    record->kind = (uint8_t)kind;
    record->reg = reg;
    record->value = value;
    record->extra = 0;
    slot->ecx = (uint32_t)ecx;
    slot->eax = (uint32_t)value;
    slot->edx = (uint32_t)(value >> 32);
    if (record_is_access(record))
        probe_watch(&r->probe, reg);
}

static void prepare_rdpmc(struct runner *r, const struct op_access *access, unsigned step)
{
    uint32_t index = (uint32_t)bounded_value(r, access->address, 0, UINT32_MAX, "an index for RDPMC");
    pmu_reg reg = 0;
    for (uint64_t set = r->pmu->usable; set && !reg;) {
        const struct pmu_counter *counter = &r->pmu->counters[take_bit(&set)];
        reg = counter->rdpmc == index ? counter->value : 0;
    }
    r->steps[step].flags |= RECORD_RDPMC;
    prepare_access(r, step, reg ? REC_READ : REC_OTHER, reg, index, 0);
}

static void prepare_msr(struct runner *r, const struct op_access *access, unsigned step)
{
    struct target target = target_of(r, access);
    if (!access->address && !target.exists) {
        scenario_error(r, "scenario",
                       "this PMU or counter has no '%s%s' register: add a 'require', or a kind of counter",
                       access->alias ? "alias " : "", pmu_role_names[access->role]);
    } else if (access->verb == ACCESS_READ && target.exists) {
        prepare_access(r, step, target.is_open ? REC_READ : REC_OTHER, target.reg, target.msr, 0);
    } else if (target.is_open) {
        uint64_t value = value_to_write(r, access, target.reg);
        if (access->adopted)
            note_load(r, driver_adopt(&r->driver, target.reg, value));
        prepare_access(r, step, REC_WRITE, target.reg, target.msr, value);
    } else {
        scenario_error(r, "scenario", "MSR 0x%lx is not a register of this PMU that a scenario may use",
                       target.msr);
    }
}

static void prepare_work(struct runner *r, const struct window *window, const struct op *op, unsigned step)
{
    struct record *record = &r->steps[step];
    int64_t amount = 0;
    if (op->work.amount && op->work.kind == STEP_SEQUENCE)
        amount = bounded_value(r, op->work.amount, 0, hal_idle_states() - 1, "an idle state of this machine");
    else if (op->work.amount)
        amount = bounded_value(r, op->work.amount, 0, SCRIPT_MAX_WORK, "an amount of work");
    struct window_cost cost = window_set_work(window, step, &r->user->frame, (uint32_t)amount);
    record->kind = REC_WORK;
    record->value = (uint64_t)cost.branches << 32 | cost.instructions;
    record->extra = cost.certain;
    if (op->work.kind != STEP_SEQUENCE)
        return;
    /* A sequence runs code outside the window, such as an exception handler. SYSCALL's also runs in ring 3.
     */
    record->flags &= (uint8_t)~RECORD_TIGHT;
    record->flags |= op->work.count == SEQUENCE_SYSCALL ? RECORD_USER : 0;
    record->extra = 0;
}

void prepare_step(struct runner *r, const struct window *window, const struct op *op, unsigned step)
{
    r->lvts[step + 1] = r->lvts[step];
    if (op->kind == OP_LVTPC) {
        r->lvts[step + 1] = (r->lvts[step] & op->lvtpc.keep) | op->lvtpc.set;
        prepare_access(r, step, REC_LVT_WRITE, 0, hal_lvtpc_address(), r->lvts[step + 1]);
    } else if (op->kind == OP_DRIVE) {
        struct driver_write write = plan_drive(r, &op->drive);
        prepare_access(r, step, REC_WRITE, write.reg, r->pmu->registers[write.reg].msr, write.value);
    } else if (op->kind == OP_ACCESS) {
        (op->access.verb == ACCESS_RDPMC ? prepare_rdpmc : prepare_msr)(r, &op->access, step);
    } else {
        prepare_work(r, window, op, step);
    }
}
