/* The firmware's own list of CPUs. */
#include "boot/uefi/cpus.h"

#include "boot/cpus.h"
#include "boot/firmware.h"
#include "boot/uefi/services.h"

/* PI Specification volume 2, "MP Services Protocol". GNU-EFI 3 has no header for it. */
static EFI_GUID mp_services_guid = {
    0x3fdda605, 0xa76e, 0x4f46, {0xad, 0x29, 0x12, 0xf4, 0x53, 0x1b, 0x3d, 0x08}};

enum {
    PROCESSOR_ENABLED = 2
};

struct processor_information {
    uint64_t apic_id;
    uint32_t status, location[3], extended_location[6];
};

struct mp_services {
    EFI_STATUS(EFIAPI *count)(struct mp_services *self, UINTN *ret_total, UINTN *ret_enabled);
    EFI_STATUS(EFIAPI *describe)(struct mp_services *self, UINTN number, struct processor_information *ret);
    void *startup_all, *startup_this, *switch_bsp;
    EFI_STATUS(EFIAPI *enable)(struct mp_services *self, UINTN number, BOOLEAN enable, UINT32 *health);
};

static struct mp_services *services;
static UINTN count;

static bool take_services(EFI_HANDLE handle, void *interface)
{
    (void)handle;
    UINTN enabled;
    services = interface;
    return !EFI_ERROR(services->count(services, &count, &enabled));
}

size_t firmware_cpu_count(void)
{
    uefi_find(&mp_services_guid, take_services);
    return count;
}

bool firmware_cpu(size_t number, uint32_t *ret_apic_id)
{
    struct processor_information cpu;
    if (EFI_ERROR(services->describe(services, number, &cpu)) || !(cpu.status & PROCESSOR_ENABLED))
        return false;
    *ret_apic_id = (uint32_t)cpu.apic_id;
    return true;
}

/*
 * EDK II may believe that its CPUs still poll a word in memory, and would wait for them for ever when an
 * operating system boots. Enabling a CPU makes it send INIT and SIPI (MpInitLib, ResetProcessorToIdleState).
 */
void uefi_restart_cpus(void)
{
    uint32_t apic_id;
    for (size_t number = 0; number < count; number++)
        if (firmware_cpu(number, &apic_id) && cpus_has_taken(apic_id))
            services->enable(services, number, TRUE, NULL);
}
