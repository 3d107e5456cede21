/* The UEFI services that several files need. Boot CPU only, while the firmware has it. */
#ifndef BOOT_UEFI_SERVICES_H
#define BOOT_UEFI_SERVICES_H

#include <efi.h>
#include <stdbool.h>
#include <stddef.h>

/* GUID(NAME) is the address of the GUID that the headers define as an initialiser. */
#define GUID(...) (&(EFI_GUID)__VA_ARGS__)

void uefi_init(EFI_HANDLE image, EFI_SYSTEM_TABLE *system);
EFI_SYSTEM_TABLE *uefi_system(void);
EFI_BOOT_SERVICES *uefi_services(void);
EFI_LOADED_IMAGE *uefi_image(void);
bool uefi_started_from_shell(void);

/* Each returns NULL if there is none. */
void *uefi_protocol(EFI_HANDLE handle, EFI_GUID *protocol);
const void *uefi_table(const EFI_GUID *guid);

/* The protocol of the handle's device, or of the nearest one on its path that has it. */
void *uefi_parent_protocol(EFI_HANDLE handle, EFI_GUID *protocol);

/* Calls `visit` for each handle with the protocol until it returns true, and returns whether it did. */
bool uefi_find(EFI_GUID *protocol, bool (*visit)(EFI_HANDLE handle, void *interface));

bool uefi_is_behind_uart(EFI_HANDLE handle);

/* Class, subclass and programming interface, as 0xCCSSPP. */
uint32_t uefi_pci_class(EFI_PCI_IO_PROTOCOL *pci);

/* Why a call failed, in plain words. Valid until the next call. */
const char *uefi_reason(EFI_STATUS status);

#endif
