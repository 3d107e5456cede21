#include "boot/uefi/services.h"

#include "arch/x86/pci.h"
#include "src/lib/text.h"

#include <string.h>

/* UEFI Shell Specification, "EFI_SHELL_PARAMETERS_PROTOCOL". */
static EFI_GUID shell_parameters = {
    0x752f3136, 0x4e16, 0x4fdc, {0xa2, 0x2a, 0xe5, 0xf4, 0x68, 0x12, 0xf4, 0xca}};

static EFI_HANDLE image_handle;
static EFI_SYSTEM_TABLE *system_table;

void uefi_init(EFI_HANDLE image, EFI_SYSTEM_TABLE *system)
{
    image_handle = image;
    system_table = system;
}

EFI_SYSTEM_TABLE *uefi_system(void)
{
    return system_table;
}

EFI_BOOT_SERVICES *uefi_services(void)
{
    return system_table->BootServices;
}

EFI_LOADED_IMAGE *uefi_image(void)
{
    return uefi_protocol(image_handle, GUID(EFI_LOADED_IMAGE_PROTOCOL_GUID));
}

bool uefi_started_from_shell(void)
{
    return uefi_protocol(image_handle, &shell_parameters) != NULL;
}

void *uefi_protocol(EFI_HANDLE handle, EFI_GUID *protocol)
{
    void *interface;
    if (!handle || EFI_ERROR(uefi_services()->HandleProtocol(handle, protocol, &interface)))
        return NULL;
    return interface;
}

const void *uefi_table(const EFI_GUID *guid)
{
    for (size_t i = 0; i < system_table->NumberOfTableEntries; i++)
        if (memcmp(&system_table->ConfigurationTable[i].VendorGuid, guid, sizeof *guid) == 0)
            return system_table->ConfigurationTable[i].VendorTable;
    return NULL;
}

void *uefi_parent_protocol(EFI_HANDLE handle, EFI_GUID *protocol)
{
    EFI_DEVICE_PATH *path = uefi_protocol(handle, GUID(EFI_DEVICE_PATH_PROTOCOL_GUID));
    EFI_HANDLE parent;
    if (!path || EFI_ERROR(uefi_services()->LocateDevicePath(protocol, &path, &parent)))
        return NULL;
    return uefi_protocol(parent, protocol);
}

bool uefi_find(EFI_GUID *protocol, bool (*visit)(EFI_HANDLE handle, void *interface))
{
    UINTN count;
    EFI_HANDLE *handles;
    if (EFI_ERROR(uefi_services()->LocateHandleBuffer(ByProtocol, protocol, NULL, &count, &handles)))
        return false;
    bool found = false;
    for (size_t i = 0; i < count && !found; i++) {
        void *interface = uefi_protocol(handles[i], protocol);
        found = interface && visit(handles[i], interface);
    }
    uefi_services()->FreePool(handles);
    return found;
}

bool uefi_is_behind_uart(EFI_HANDLE handle)
{
    EFI_DEVICE_PATH *node = uefi_protocol(handle, GUID(EFI_DEVICE_PATH_PROTOCOL_GUID));
    for (; node && !IsDevicePathEnd(node) && DevicePathNodeLength(node) > 0; node = NextDevicePathNode(node))
        if (DevicePathType(node) == MESSAGING_DEVICE_PATH && DevicePathSubType(node) == MSG_UART_DP)
            return true;
    return false;
}

uint32_t uefi_pci_class(EFI_PCI_IO_PROTOCOL *pci)
{
    uint32_t value = 0;
    pci->Pci.Read(pci, EfiPciIoWidthUint32, PCI_REVISION_AND_CLASS, 1, &value);
    return value >> 8;
}

const char *uefi_reason(EFI_STATUS status)
{
    static char other[32];
    switch (status) {
    case EFI_WRITE_PROTECTED:
        return "the volume is read-only";
    case EFI_VOLUME_FULL:
        return "the volume is full";
    case EFI_VOLUME_CORRUPTED:
        return "the file system is damaged";
    case EFI_NO_MEDIA:
    case EFI_MEDIA_CHANGED:
        return "the volume is gone";
    case EFI_DEVICE_ERROR:
        return "the device reports an error";
    case EFI_ACCESS_DENIED:
        return "access is denied";
    case EFI_OUT_OF_RESOURCES:
        return "memory ran out";
    default:
        text_format(other, sizeof other, "UEFI error %u", (unsigned)status);
        return other;
    }
}
