#include "tests/boot/rig/rig.h"

#include "arch/x86/entry.h"
#include "boot/parse/ucs2.h"
#include "src/lib/text.h"

#include <string.h>

enum {
    MAX_WORDS = 512,
    MAP_BYTES = 32 * 1024
};

/* What an image that returns must leave as it was. */
struct state {
    struct table_register gdt, idt;
    struct segments segments;
    uint64_t cr3, cr4, interrupts_on;
    uint64_t msrs[6];
    uint32_t apic[8];
};

struct mp_services {
    void *count, *describe;
    EFI_STATUS(EFIAPI *run_on_all)
    (struct mp_services *self, void(EFIAPI *procedure)(void *), BOOLEAN one_by_one, EFI_EVENT done,
     UINTN timeout_us, void *argument, UINTN **ret_failed);
};

EFI_STATUS EFIAPI efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system);

static char words[MAX_WORDS];
static uint64_t free_pages;

static void say(const char *key, uint64_t value)
{
    char text[80];
    CHAR16 wide[sizeof text];
    text_format(text, sizeof text, "rig: %s=%lu\r\n", key, value);
    ucs2_from_ascii(wide, sizeof text, text);
    uefi_system()->ConOut->OutputString(uefi_system()->ConOut, wide);
}

void rig_each_free_range(void (*visit)(uint64_t address, uint64_t pages))
{
    static uint64_t map[MAP_BYTES / 8];
    UINTN size = sizeof map, key, step;
    UINT32 version;
    uefi_services()->GetMemoryMap(&size, (void *)map, &key, &step, &version);
    for (size_t offset = 0; offset < size; offset += step) {
        const EFI_MEMORY_DESCRIPTOR *range = (void *)((char *)map + offset);
        if (range->Type == EfiConventionalMemory)
            visit(range->PhysicalStart, range->NumberOfPages);
    }
}

static void count_free(uint64_t address, uint64_t pages)
{
    (void)address;
    free_pages += pages;
}

static bool is_asked_for(const char *name)
{
    for (const char *c = words; *c && *c != '['; c++)
        if (strncmp(c, name, strlen(name)) == 0)
            return true;
    return false;
}

static EFI_HANDLE load(EFI_HANDLE parent)
{
    static CHAR16 options[MAX_WORDS];
    EFI_HANDLE child;
    UINTN size = (uintptr_t)rig_payload_end - (uintptr_t)rig_payload;
    uefi_services()->LoadImage(FALSE, parent, NULL, (void *)rig_payload, size, &child);

    *strchr(words, ']') = '\0';
    ucs2_from_ascii(options, MAX_WORDS, strchr(words, '[') + 1);
    EFI_LOADED_IMAGE *loaded = uefi_protocol(child, GUID(EFI_LOADED_IMAGE_PROTOCOL_GUID));
    loaded->LoadOptions = options;
    loaded->LoadOptionsSize = sizeof options;
    return child;
}

static void read_state(struct state *state)
{
    static const uint32_t apic_registers[] = {0x80, 0xF0, 0x320, 0x340, 0x350, 0x360, 0x380, 0x3E0};
    /* EFER, the three registers of SYSCALL, and the bases of FS and GS. */
    static const uint32_t msrs[] = {0xC0000080, 0xC0000081, 0xC0000082, 0xC0000084, 0xC0000100, 0xC0000101};
    memset(state, 0, sizeof *state);
    for (size_t i = 0; i < COUNT_OF(msrs); i++)
        state->msrs[i] = rdmsr(msrs[i]);
    state->gdt = sgdt();
    state->idt = sidt();
    save_segments(&state->segments);
    state->cr3 = read_cr3();
    state->cr4 = read_cr4();
    state->interrupts_on = read_rflags() & RFLAGS_IF;
    for (size_t i = 0; i < COUNT_OF(apic_registers); i++)
        state->apic[i] = *(volatile uint32_t *)(0xFEE00000UL + apic_registers[i]);
}

static void EFIAPI count_cpu(void *count)
{
    ++*(uint64_t *)count;
}

static void try_the_firmware(EFI_HANDLE image)
{
    static EFI_GUID mp_guid = {0x3fdda605, 0xa76e, 0x4f46, {0xad, 0x29, 0x12, 0xf4, 0x53, 0x1b, 0x3d, 0x08}};
    EFI_BOOT_SERVICES *services = uefi_services();
    EFI_EVENT timer;
    UINTN index;
    services->CreateEvent(EVT_TIMER, 0, NULL, NULL, &timer);
    services->SetTimer(timer, TimerRelative, 300000);
    say("timer_fired", services->WaitForEvent(1, &timer, &index) == EFI_SUCCESS);

    struct mp_services *mp;
    uint64_t others = 0;
    services->LocateProtocol(&mp_guid, NULL, (void **)&mp);
    mp->run_on_all(mp, count_cpu, TRUE, NULL, 0, &others, NULL);
    say("other_cpus", others);

    static uint64_t map[MAP_BYTES / 8];
    UINTN size = sizeof map, key, step;
    UINT32 version;
    services->GetMemoryMap(&size, (void *)map, &key, &step, &version);
    if (services->ExitBootServices(image, key) == EFI_SUCCESS)
        for (const char *c = "rig: exited=1\r\n"; *c; c++)
            outb(0x3F8, (uint8_t)*c);
}

EFI_STATUS EFIAPI efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system)
{
    uefi_init(image, system);
    ucs2_load_options(words, sizeof words, uefi_image()->LoadOptions, uefi_image()->LoadOptionsSize, false);
    for (const struct twist *twist = rig_twists; twist->name; twist++)
        if (twist->before_loading && is_asked_for(twist->name))
            twist->before_loading();
    rig_each_free_range(count_free);
    uint64_t free_before = free_pages;
    EFI_HANDLE child = load(image);
    for (const struct twist *twist = rig_twists; twist->name; twist++)
        if (twist->before_starting && is_asked_for(twist->name))
            twist->before_starting();

    struct state before, after;
    read_state(&before);
    uefi_services()->StartImage(child, NULL, NULL);
    read_state(&after);
    free_pages = 0;
    rig_each_free_range(count_free);
    say("same_state", memcmp((void *)&before, (void *)&after, sizeof before) == 0);
    say("leaked_pages", free_before > free_pages ? free_before - free_pages : 0);
    try_the_firmware(image);
    system->RuntimeServices->ResetSystem(EfiResetShutdown, EFI_SUCCESS, 0, NULL);
    return EFI_SUCCESS;
}
