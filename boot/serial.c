#include "boot/serial.h"

#include "arch/x86/guard.h"
#include "arch/x86/takeover.h"
#include "boot/firmware.h"
#include "boot/memory.h"
#include "boot/notes.h"
#include "boot/parse/bytes.h"
#include "boot/tables.h"

enum {
    UART_REGISTERS = 8
};
enum {
    PCI_CLASS_SERIAL = 0x0700,
    PCI_LAST_16550_INTERFACE = 6,
    PCI_BAR_0 = 0x10,
    PCI_BARS = 6
};
enum {
    BAR_IS_IO = 1,
    BAR_IS_64_BIT = 4
};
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

static struct serial_port chosen;
static bool has_written, has_warned_of_stall;

struct probe {
    const struct uart *uart;
    bool present;
};

static void run_probe(void *context)
{
    struct probe *probe = context;
    probe->present = uart_present(probe->uart);
}

static bool try_uart(struct uart uart, const char *source)
{
    if (uart.mmio &&
        (memory_is_ram(uart.address) ||
         !paging_map(uart.address, (size_t)UART_REGISTERS * uart.stride, MAP_WRITE | MAP_DEVICE)))
        return false;
    struct probe probe = {.uart = &uart};
    struct hal_fault fault;
    takeover_reclaim();
    guard_call(run_probe, &probe, &fault);
    takeover_lend();
    if (probe.present)
        chosen = (struct serial_port){uart, source};
    return probe.present;
}

static bool try_port(uint64_t port, const char *source)
{
    return port && try_uart((struct uart){.address = port, .stride = 1}, source);
}

static bool try_memory(uint64_t address, unsigned stride, const char *source)
{
    return address &&
           try_uart((struct uart){.mmio = true, .address = address, .stride = stride, .access_bytes = stride},
                    source);
}

static bool try_option(const struct serial_option *option)
{
    if (option->mode == SERIAL_AUTO)
        return false;
    struct uart uart = {option->mode == SERIAL_MMIO, option->address, option->stride,
                        .access_bytes = option->stride};
    if (try_uart(uart, "option"))
        return true;
    notes_warn("serial", "No 16550 answers at 0x%lx, so another port is looked for.", option->address);
    return false;
}

static bool try_table(const char *signature, bool (*read)(struct acpi_table *, struct uart *),
                      const char *source)
{
    struct acpi_table table = tables_find(signature);
    struct uart uart;
    if (table.bytes && read(&table, &uart)) {
        if (try_uart(uart, source))
            return true;
        table.problem = "no 16550 answers at its address";
    }
    tables_report(&table, signature, "The serial port is looked for without it.");
    return false;
}

static bool try_super_io(struct super_io *device)
{
    const uint8_t *item;
    if (!device || EFI_ERROR(device->get_resources(device, &item)))
        return false;
    for (; *item != RESOURCE_END && !(*item & RESOURCE_IS_LARGE); item += 1 + (*item & 7))
        if (*item == RESOURCE_IO_PORT || *item == RESOURCE_FIXED_IO_PORT)
            return try_port(bytes_number(item + (*item == RESOURCE_IO_PORT ? 2 : 1), 2), "firmware");
    return false;
}

/* Cards with both kinds of BAR have the UART in the I/O one. */
static bool try_pci(EFI_PCI_IO_PROTOCOL *pci, const char *source)
{
    uint32_t class = pci ? firmware_pci_class(pci) : 0, bars[PCI_BARS];
    if (class >> 8 != PCI_CLASS_SERIAL || (class & 0xFF) > PCI_LAST_16550_INTERFACE ||
        EFI_ERROR(pci->Pci.Read(pci, EfiPciIoWidthUint32, PCI_BAR_0, PCI_BARS, bars)))
        return false;
    for (size_t i = 0; i < PCI_BARS; i += bars[i] & BAR_IS_64_BIT ? 2 : 1) {
        if (bars[i] & BAR_IS_IO) {
            pci->Attributes(pci, EfiPciIoAttributeOperationEnable, EFI_PCI_IO_ATTRIBUTE_IO, NULL);
            return try_port(bars[i] & 0xFFFC, source);
        }
    }
    uint64_t address = (bars[0] & ~0xFU) | (bars[0] & BAR_IS_64_BIT ? (uint64_t)bars[1] << 32 : 0);
    pci->Attributes(pci, EfiPciIoAttributeOperationEnable, EFI_PCI_IO_ATTRIBUTE_MEMORY, NULL);
    return try_memory(address, 1, source) || try_memory(address, 4, source);
}

static bool try_firmware_device(EFI_HANDLE handle, void *interface)
{
    (void)interface;
    return firmware_is_behind_uart(handle) &&
           (try_super_io(firmware_parent_protocol(handle, &super_io_guid)) ||
            try_pci(firmware_parent_protocol(handle, GUID(EFI_PCI_IO_PROTOCOL_GUID)), "firmware"));
}

static bool try_card(EFI_HANDLE handle, void *pci)
{
    (void)handle;
    return try_pci(pci, "pci");
}

/* Among the firmware's ports, one that carries its console is the likeliest to have a listener. */
static bool find_port(const struct serial_option *option)
{
    return try_option(option) || try_table("SPCR", acpi_spcr_uart, "spcr") ||
           try_table("DBG2", acpi_dbg2_uart, "dbg2") ||
           firmware_find(GUID(EFI_SIMPLE_TEXT_OUTPUT_PROTOCOL_GUID), try_firmware_device) ||
           firmware_find(GUID(EFI_SERIAL_IO_PROTOCOL_GUID), try_firmware_device) ||
           try_port(0x3F8, "legacy") || try_port(0x2F8, "legacy") || try_port(0x3E8, "legacy") ||
           try_port(0x2E8, "legacy") || firmware_find(GUID(EFI_PCI_IO_PROTOCOL_GUID), try_card);
}

void serial_open(const struct serial_option *option)
{
    if (option->mode == SERIAL_OFF || !find_port(option)) {
        uart_forgo();
        return;
    }
    chosen.uart.baud = option->baud;
    takeover_reclaim();
    uart_open(&chosen.uart);
    takeover_lend();
}

const struct serial_port *serial_port(void)
{
    return &chosen;
}

bool serial_carries(void (*write)(void *context), void *context)
{
    if (!chosen.source)
        return false;
    takeover_reclaim();
    uart_begin_loopback();
    takeover_lend();
    struct hal_fault fault;
    bool finished = guard_call(write, context, &fault);
    takeover_reclaim();
    bool received = uart_end_loopback();
    takeover_lend();
    return received || !finished;
}

void serial_write_line(const char *line)
{
    if (!has_written)
        uart_write("\r\n"); /* the firmware may have left a line unfinished */
    has_written = true;
    bool sent = uart_write(line);
    if ((uart_write("\r\n") && sent) || has_warned_of_stall)
        return;
    has_warned_of_stall = true;
    notes_warn("serial", "The serial port at 0x%lx does not drain, so its copy of the log is incomplete.",
               chosen.uart.address);
}
