/* The serial ports that the firmware drives, and the cards that it has found. */
#include "boot/serial.h"

#include "boot/firmware.h"
#include "boot/parse/bytes.h"
#include "boot/uefi/services.h"

enum {
    RESOURCE_IO_PORT = 0x47,
    RESOURCE_FIXED_IO_PORT = 0x4B,
    RESOURCE_END = 0x79,
    RESOURCE_IS_LARGE = 0x80
};

/* PI Specification volume 5, "Super I/O Protocol". GNU-EFI has no header for it. */
static EFI_GUID super_io_guid = {
    0x215fdd18, 0xbd50, 0x4feb, {0x89, 0x0b, 0x58, 0xca, 0x0b, 0x47, 0x39, 0xe9}};

struct super_io {
    void *register_access;
    EFI_STATUS(EFIAPI *get_resources)(struct super_io *self, const uint8_t **ret_acpi_descriptors);
};

static bool try_super_io(struct super_io *device)
{
    const uint8_t *item;
    if (!device || EFI_ERROR(device->get_resources(device, &item)))
        return false;
    for (; *item != RESOURCE_END && !(*item & RESOURCE_IS_LARGE); item += 1 + (*item & 7))
        if (*item == RESOURCE_IO_PORT || *item == RESOURCE_FIXED_IO_PORT)
            return serial_try_port(bytes_number(item + (*item == RESOURCE_IO_PORT ? 2 : 1), 2), "firmware");
    return false;
}

static bool try_pci(EFI_PCI_IO_PROTOCOL *pci, const char *source)
{
    uint32_t bars[PCI_BARS];
    if (!pci || !serial_is_card(uefi_pci_class(pci)) ||
        EFI_ERROR(pci->Pci.Read(pci, EfiPciIoWidthUint32, PCI_FIRST_BAR, PCI_BARS, bars)))
        return false;
    pci->Attributes(pci, EfiPciIoAttributeOperationEnable, EFI_PCI_IO_ATTRIBUTE_IO, NULL);
    pci->Attributes(pci, EfiPciIoAttributeOperationEnable, EFI_PCI_IO_ATTRIBUTE_MEMORY, NULL);
    return serial_try_card(bars, source);
}

static bool try_device(EFI_HANDLE handle, void *interface)
{
    (void)interface;
    return uefi_is_behind_uart(handle) &&
           (try_super_io(uefi_parent_protocol(handle, &super_io_guid)) ||
            try_pci(uefi_parent_protocol(handle, GUID(EFI_PCI_IO_PROTOCOL_GUID)), "firmware"));
}

/* A port that carries the firmware's console is the likeliest to have a listener. */
bool firmware_offer_own_ports(void)
{
    return uefi_find(GUID(EFI_SIMPLE_TEXT_OUTPUT_PROTOCOL_GUID), try_device) ||
           uefi_find(GUID(EFI_SERIAL_IO_PROTOCOL_GUID), try_device);
}

static bool try_card(EFI_HANDLE handle, void *pci)
{
    (void)handle;
    return try_pci(pci, "pci");
}

bool firmware_offer_serial_cards(void)
{
    return uefi_find(GUID(EFI_PCI_IO_PROTOCOL_GUID), try_card);
}
