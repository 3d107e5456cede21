#include "tests/unit/fake_machine.h"

#include "src/hal/access.h"
#include "src/lib/text.h"
#include "src/platform.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
    VECTOR_UD = 6,
    VECTOR_GP = 13,
    PAGE_BYTES = 4096
};

struct fake_machine fake_machine;

static void *blocks[8];
static size_t block_count;

void *platform_alloc(size_t bytes, enum platform_memory kind)
{
    void *block;
    (void)kind;
    assert(block_count < COUNT_OF(blocks));
    if (posix_memalign(&block, PAGE_BYTES, bytes))
        return NULL;
    return blocks[block_count++] = memset(block, 0, bytes);
}

bool fake_machine_start(struct run_error *ret_error)
{
    while (block_count)
        free(blocks[--block_count]);
    memset(&fake_machine, 0, sizeof fake_machine);
    options_defaults(&fake_machine.options);
    return machine_survey(&fake_machine.machine, &fake_machine.options, ret_error) &&
           machine_take(&fake_machine.machine, ret_error);
}

bool fake_machine_nmi(void)
{
    return fake_machine.handler &&
           fake_machine.handler(fake_machine.context, &(struct hal_nmi_frame){.rip = 1});
}

void hal_set_nmi_handler(hal_nmi_handler *handler, void *context)
{
    fake_machine.handler = handler;
    fake_machine.context = context;
}

static bool act_out(const struct window_step *step, struct window_slot *slot, bool user)
{
    uint64_t value = (uint64_t)slot->edx << 32 | slot->eax;
    if (step->kind == STEP_NOPS && fake_machine.work)
        fake_machine.work(step->count);
    if (step->kind == STEP_WRMSR)
        return !user && hal_wrmsr_safe(slot->ecx, value);
    if (step->kind != STEP_RDMSR)
        return step->kind != STEP_TRAP && step->kind != STEP_RDPMC;
    bool read = !user && hal_rdmsr_safe(slot->ecx, &value);
    slot->eax = (uint32_t)value;
    slot->edx = (uint32_t)(value >> 32);
    return read;
}

static bool call(const void *code, struct window_frame *frame, bool user, struct hal_fault *ret_fault)
{
    const struct window *window = fake_machine.machine.assignment.windows;
    while (window->code != code)
        window++;
    for (unsigned i = 0; i < window->step_count; i++) {
        if (act_out(&window->steps[i], &frame->slots[i], user))
            continue;
        *ret_fault = (struct hal_fault){.vector = window->steps[i].kind == STEP_TRAP ? VECTOR_UD : VECTOR_GP,
                                        .rip = (uintptr_t)code + window->steps[i].done - 2,
                                        .gpr[HAL_RCX] = frame->slots[i].ecx};
        return false;
    }
    frame->finished = 1;
    return true;
}

bool hal_call_kernel(const void *code, void *frame, struct hal_fault *ret_fault)
{
    return call(code, frame, false, ret_fault);
}

bool hal_call_user(const void *code, struct hal_thread *thread, struct hal_fault *ret_fault)
{
    return call(code, (struct window_frame *)thread->gpr[HAL_RBX], true, ret_fault);
}

struct hal_job_result hal_run_everywhere(void (*job)(unsigned cpu, void *context), void *context)
{
    job(0, context);
    return (struct hal_job_result){.end = HAL_JOB_DONE};
}

uint64_t hal_idle_nmis(unsigned cpu, uint64_t *ret_rip)
{
    assert(cpu == 0);
    *ret_rip = 0;
    return 0;
}

unsigned hal_cpu_count(void)
{
    return 1;
}

void hal_sleep(void)
{
    fake.tsc += 10ULL * FAKE_TSC_PER_MS;
}

void hal_wake(unsigned cpu)
{
    assert(cpu == 0);
}

void hal_allow_user_rdpmc(bool allow)
{
    (void)allow;
}

unsigned hal_collect_interrupts(void)
{
    return 0;
}

int hal_serial_poll(void)
{
    return -1;
}

/* The fake's accesses count themselves before an NMI can land. */
uint32_t access_done(const struct access_tally *tally, uint64_t rip)
{
    (void)rip;
    return tally->done;
}

struct hal_halt hal_halt(unsigned ms)
{
    fake.tsc += (uint64_t)ms * FAKE_TSC_PER_MS;
    return (struct hal_halt){.timer = true};
}

void hal_heartbeat(void)
{
}

int64_t hal_tsc_offset(unsigned cpu)
{
    assert(cpu == 0);
    return 0;
}

/* No test of this machine has a guest or a sequence. */
bool hal_call_guest(const void *code, void *frame, bool intercepts_nmis, struct hal_fault *ret_fault)
{
    (void)intercepts_nmis;
    return call(code, frame, false, ret_fault);
}

void hal_enable_svm(bool on)
{
    (void)on;
}

void hal_begin_sequences(uint32_t sequences)
{
    (void)sequences;
}

unsigned hal_end_sequences(uint32_t sequences)
{
    (void)sequences;
    return 0;
}

unsigned hal_take_stray_traps(void)
{
    return 0;
}

unsigned hal_idle_states(void)
{
    return 1;
}

void hal_idle(unsigned state)
{
    assert(state == 0);
}

uint32_t hal_lvtpc_address(void)
{
    return HAL_X2APIC_LVTPC;
}

void hal_send_init(void)
{
}

void hal_park_last_cpu(void)
{
}

void hal_revive_last_cpu(void)
{
}
