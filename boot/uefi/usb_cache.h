/* EDK II's USB mass storage driver does nothing for a flush, so a stick's write cache dies with the power. */
#ifndef BOOT_UEFI_USB_CACHE_H
#define BOOT_UEFI_USB_CACHE_H

#include "boot/uefi/services.h"

/* Sends SYNCHRONIZE CACHE, if the device is a bulk-only SCSI stick. After a refusal it does nothing. */
void usb_cache_flush(EFI_HANDLE device);

#endif
