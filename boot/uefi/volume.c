#include "boot/uefi/volume.h"

#include "boot/uefi/usb_cache.h"

enum {
    PCI_CLASS_STORAGE = 0x01,
    PCI_SUBCLASS_USB = 0x0C03
};

static EFI_FILE *root;
static EFI_HANDLE root_device;

static bool open_root(EFI_HANDLE device, EFI_SIMPLE_FILE_SYSTEM_PROTOCOL *file_system)
{
    root_device = device;
    if (!file_system || EFI_ERROR(file_system->OpenVolume(file_system, &root)))
        root = NULL;
    return root != NULL;
}

static bool open_if_it_has_our_folder(EFI_HANDLE handle, void *file_system)
{
    EFI_FILE *folder;
    if (!open_root(handle, file_system))
        return false;
    if (EFI_ERROR(volume_open_file(L"\\pmudrill", EFI_FILE_MODE_READ, 0, &folder))) {
        volume_close();
        return false;
    }
    folder->Close(folder);
    return true;
}

static bool connect_if_storage(EFI_HANDLE handle, void *pci)
{
    uint32_t class = uefi_pci_class(pci);
    if (class >> 16 == PCI_CLASS_STORAGE || class >> 8 == PCI_SUBCLASS_USB)
        uefi_services()->ConnectController(handle, NULL, NULL, TRUE);
    return false;
}

static bool search_volumes(void)
{
    return uefi_find(GUID(EFI_SIMPLE_FILE_SYSTEM_PROTOCOL_GUID), open_if_it_has_our_folder);
}

void volume_open(void)
{
    EFI_HANDLE device = uefi_image()->DeviceHandle;
    void *file_system = uefi_protocol(device, GUID(EFI_SIMPLE_FILE_SYSTEM_PROTOCOL_GUID));
    EFI_BLOCK_IO *disk = uefi_protocol(device, GUID(EFI_BLOCK_IO_PROTOCOL_GUID));
    if (disk && !disk->Media->ReadOnly && open_root(device, file_system))
        return;
    if (open_if_it_has_our_folder(device, file_system) || search_volumes())
        return;

    /* Firmware starts only the drivers that it needs to reach the image. */
    uefi_find(GUID(EFI_PCI_IO_PROTOCOL_GUID), connect_if_storage);
    if (!search_volumes() && disk)
        open_root(device, file_system); /* read-only, which the log will then say */
}

void volume_close(void)
{
    if (root)
        root->Close(root);
    root = NULL;
}

void volume_flush_device(void)
{
    if (root)
        usb_cache_flush(root_device);
}

bool volume_exists(void)
{
    return root != NULL;
}

EFI_STATUS volume_open_file(const CHAR16 *path, UINT64 mode, UINT64 attributes, EFI_FILE **ret_file)
{
    return root ? root->Open(root, ret_file, (CHAR16 *)path, mode, attributes) : EFI_NOT_FOUND;
}

EFI_STATUS volume_next_entry(EFI_FILE *folder, union volume_entry *ret_entry)
{
    UINTN size = sizeof *ret_entry;
    EFI_STATUS status = folder->Read(folder, &size, ret_entry);
    return !EFI_ERROR(status) && size == 0 ? EFI_NOT_FOUND : status;
}
