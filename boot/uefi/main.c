/* The entry of pmudrill.efi. */
#include "boot/run.h"
#include "boot/uefi/cpus.h"
#include "boot/uefi/memory.h"
#include "boot/uefi/services.h"

EFI_STATUS EFIAPI efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system);

EFI_STATUS EFIAPI efi_main(EFI_HANDLE image, EFI_SYSTEM_TABLE *system)
{
    uefi_init(image, system);
    uefi_services()->SetWatchdogTimer(0, 0, 0, NULL);
    enum verdict verdict = run_image();
    uefi_restart_cpus();
    uefi_release_memory();

    /* After a success, a boot manager shows its menu. After anything else, it boots the next entry. */
    if (!uefi_started_from_shell())
        return EFI_ABORTED;
    return verdict == VERDICT_PASS ? EFI_SUCCESS : EFIERR((UINTN)verdict);
}
