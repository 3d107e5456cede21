/* What a bug report needs to know of the machine. Boot CPU only. */
#ifndef BOOT_MACHINE_H
#define BOOT_MACHINE_H

#include "boot/parse/smbios.h"

#include <stdint.h>

struct machine_facts {
    char cpu_vendor[13], cpu_brand[49], hypervisor[13], firmware_vendor[SMBIOS_MAX_TEXT];
    unsigned family, model, stepping;
    uint32_t microcode, firmware_revision, uefi_revision;
    uint64_t image_address;
    bool secure_boot, has_emulators_chipset;
    struct smbios smbios;
};

/* While the firmware has the CPU. */
void machine_read(void);

const struct machine_facts *machine_facts(void);

/* "SEV" or "TDX" in such a guest, else NULL. */
const char *machine_encryption(void);

/* Logs the "# machine" lines. */
void machine_log(void);

#endif
