/*
 * A library to preload into QEMU, whose versions 7.2 and 10.0 do not migrate an AMD guest's counters. It
 * carries them from one QEMU to the next in files, whenever QEMU saves or loads the other MSRs. So migrate/vm
 * can meet a sound move.
 */
#include <fcntl.h>
#include <linux/kvm.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MSR_PERF_CTL0 0xc0010200U

enum {
    PMU_MSRS = 12,
    MAX_DESCRIPTORS = 256,
    FULL_SET_MIN_MSRS = 10
};

union pmu_state {
    struct kvm_msrs list;
    char room[sizeof(struct kvm_msrs) + PMU_MSRS * sizeof(struct kvm_msr_entry)];
};

static struct vcpu {
    unsigned long id;
    bool has_run;
} vcpus[MAX_DESCRIPTORS];

int ioctl(int descriptor, unsigned long request, ...);

static int open_state(int descriptor, int flags)
{
    char path[64];

    snprintf(path, sizeof path, "/tmp/pmu-%lu", vcpus[descriptor].id);
    return open(path, flags, 0600);
}

/* Backwards, so that each counter is loaded before its selector starts it. */
static void save(int descriptor)
{
    union pmu_state state = {.room = {0}};
    int file = open_state(descriptor, O_WRONLY | O_CREAT);

    state.list.nmsrs = PMU_MSRS;
    for (unsigned i = 0; i < PMU_MSRS; i++)
        state.list.entries[i].index = MSR_PERF_CTL0 + PMU_MSRS - 1 - i;
    if (syscall(SYS_ioctl, descriptor, KVM_GET_MSRS, &state) != PMU_MSRS ||
        write(file, &state, sizeof state) < 0)
        perror("carry-amd-pmu");
    close(file);
}

static void load(int descriptor)
{
    union pmu_state state;
    int file = open_state(descriptor, O_RDONLY);

    if (file < 0)
        return;
    if (read(file, &state, sizeof state) != sizeof state ||
        syscall(SYS_ioctl, descriptor, KVM_SET_MSRS, &state) != PMU_MSRS)
        perror("carry-amd-pmu");
    close(file);
}

int ioctl(int descriptor, unsigned long request, ...)
{
    va_list arguments;

    va_start(arguments, request);
    const struct kvm_msrs *argument = va_arg(arguments, void *);
    va_end(arguments);

    int result = (int)syscall(SYS_ioctl, descriptor, request, argument);
    unsigned command = (unsigned)request;
    if (command == KVM_CREATE_VCPU && result >= 0 && result < MAX_DESCRIPTORS)
        vcpus[result].id = (unsigned long)argument;
    if (descriptor < 0 || descriptor >= MAX_DESCRIPTORS)
        return result;

    if (command == KVM_RUN)
        vcpus[descriptor].has_run = true;
    else if (command == KVM_GET_MSRS && argument->nmsrs > FULL_SET_MIN_MSRS && vcpus[descriptor].has_run)
        save(descriptor);
    else if (command == KVM_SET_MSRS && argument->nmsrs > FULL_SET_MIN_MSRS && !vcpus[descriptor].has_run)
        load(descriptor);
    return result;
}
