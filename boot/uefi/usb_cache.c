/* UEFI 2, "USB I/O Protocol", and the USB mass storage class's bulk-only transport. */
#include "boot/uefi/usb_cache.h"

static EFI_GUID usb_io_guid = {0x2B2F68D6, 0x0CD2, 0x44CF, {0x8E, 0x8B, 0xBB, 0xA2, 0x0B, 0x1B, 0x5B, 0x75}};

enum {
    CLASS_MASS_STORAGE = 8,
    SUBCLASS_SCSI = 6,
    PROTOCOL_BULK_ONLY = 0x50,
    ENDPOINT_IN = 0x80,
    ENDPOINT_TYPE = 3,
    TYPE_BULK = 2,
    COMMAND_SIGNATURE = 0x43425355,
    STATUS_SIGNATURE = 0x53425355,
    TIMEOUT_MS = 10000
};

enum {
    MODE_SENSE = 0x1A,
    ALL_PAGES = 0x3F,
    MODE_BYTES = 192, /* Many sticks can give only all pages, and only at this length (Linux
                         drivers/usb/storage/scsiglue.c). */
    MODE_HEADER_BYTES = 4,
    CACHING_PAGE = 8,
    WRITE_CACHE_ENABLED = 4,
    SYNCHRONIZE_CACHE = 0x35
};

/* Control requests, as their type and their code. */
enum {
    CLEAR_ENDPOINT_HALT = 0x0201,
    RESET_MASS_STORAGE = 0x21FF
};

enum {
    DIRECTION_NONE = 2
};

struct __attribute__((packed)) control_request {
    uint8_t type, code;
    uint16_t value, index, length;
};

struct __attribute__((packed)) interface_descriptor {
    uint8_t length, type, number, alternative, endpoints, class, subclass, protocol, name;
};

struct __attribute__((packed)) endpoint_descriptor {
    uint8_t length, type, address, attributes;
    uint16_t packet_bytes;
    uint8_t interval;
};

struct __attribute__((packed)) command_wrapper {
    uint32_t signature, tag, data_bytes;
    uint8_t flags, unit, command_bytes, command[16];
};

struct __attribute__((packed)) status_wrapper {
    uint32_t signature, tag, residue;
    uint8_t status;
};

struct usb_io {
    EFI_STATUS(EFIAPI *control)
    (struct usb_io *self, struct control_request *request, uint32_t direction, uint32_t ms, void *data,
     UINTN size, uint32_t *ret_status);
    EFI_STATUS(EFIAPI *bulk)
    (struct usb_io *self, uint8_t endpoint, void *data, UINTN *size, UINTN ms, uint32_t *ret_status);
    void *other_transfers[4], *describe_device, *describe_configuration;
    EFI_STATUS(EFIAPI *describe_interface)(struct usb_io *self, struct interface_descriptor *ret);
    EFI_STATUS(EFIAPI *describe_endpoint)
    (struct usb_io *self, uint8_t index, struct endpoint_descriptor *ret);
};

static struct {
    bool was_asked, has_cache;
    struct usb_io *usb;
    uint8_t in, out; /* its bulk endpoints */
} stick;

/* 0 if it has none. */
static uint8_t bulk_endpoint(struct usb_io *usb, uint8_t direction)
{
    struct interface_descriptor interface;
    struct endpoint_descriptor endpoint;
    if (EFI_ERROR(usb->describe_interface(usb, &interface)) || interface.class != CLASS_MASS_STORAGE ||
        interface.subclass != SUBCLASS_SCSI || interface.protocol != PROTOCOL_BULK_ONLY)
        return 0;
    for (uint8_t i = 0; i < interface.endpoints; i++)
        if (!EFI_ERROR(usb->describe_endpoint(usb, i, &endpoint)) &&
            (endpoint.attributes & ENDPOINT_TYPE) == TYPE_BULK &&
            (endpoint.address & ENDPOINT_IN) == direction)
            return endpoint.address;
    return 0;
}

static void send_control(unsigned request, uint16_t index)
{
    struct control_request packet = {(uint8_t)(request >> 8), (uint8_t)request, .index = index};
    uint32_t status;
    stick.usb->control(stick.usb, &packet, DIRECTION_NONE, TIMEOUT_MS, NULL, 0, &status);
}

/* A stick refuses a transfer by halting the endpoint, which the host then has to clear. */
static bool transfer(uint8_t endpoint, void *data, UINTN size)
{
    uint32_t status;
    bool done = !EFI_ERROR(stick.usb->bulk(stick.usb, endpoint, data, &size, TIMEOUT_MS, &status));
    if (!done)
        send_control(CLEAR_ENDPOINT_HALT, endpoint);
    return done;
}

/* The transport's own recovery. Unlike a reset of the port, it leaves the stick to the mounted volume as it
 * was. */
static void recover(void)
{
    struct interface_descriptor interface = {0};
    stick.usb->describe_interface(stick.usb, &interface);
    send_control(RESET_MASS_STORAGE, interface.number);
    send_control(CLEAR_ENDPOINT_HALT, stick.in);
    send_control(CLEAR_ENDPOINT_HALT, stick.out);
}

/* Returns whether the command succeeded. */
static bool execute(struct command_wrapper command, void *ret_data)
{
    struct status_wrapper status = {0};

    /* The firmware's driver uses the stick at this level, so it cannot come between command and status. */
    EFI_TPL level = uefi_services()->RaiseTPL(TPL_CALLBACK);
    bool was_sent = transfer(stick.out, &command, sizeof command);
    if (was_sent && command.data_bytes)
        transfer(stick.in, ret_data, command.data_bytes);
    if (was_sent && !transfer(stick.in, &status, sizeof status))
        transfer(stick.in, &status, sizeof status);
    bool is_in_step = status.signature == STATUS_SIGNATURE && status.status <= 1;
    if (!is_in_step)
        recover();
    uefi_services()->RestoreTPL(level);
    return is_in_step && !status.status;
}

static bool has_write_cache(void)
{
    uint8_t mode[MODE_BYTES] = {0};
    struct command_wrapper command = {COMMAND_SIGNATURE,
                                      .data_bytes = MODE_BYTES,
                                      ENDPOINT_IN,
                                      .command_bytes = 6,
                                      {MODE_SENSE, 0, ALL_PAGES, 0, MODE_BYTES}};
    if (!execute(command, mode))
        return false;
    for (size_t at = MODE_HEADER_BYTES + mode[3]; at + 2 <= mode[0] && at + 2 < MODE_BYTES;
         at += 2U + mode[at + 1])
        if ((mode[at] & ALL_PAGES) == CACHING_PAGE)
            return mode[at + 2] & WRITE_CACHE_ENABLED;
    return false;
}

/* As Linux does, this flushes only a stick that says that it has a write cache. Others may not survive the
 * command. */
void usb_cache_flush(EFI_HANDLE device)
{
    if (stick.was_asked && !stick.has_cache)
        return;
    stick.usb = uefi_parent_protocol(device, &usb_io_guid);
    stick.in = stick.usb ? bulk_endpoint(stick.usb, ENDPOINT_IN) : 0;
    stick.out = stick.usb ? bulk_endpoint(stick.usb, 0) : 0;
    stick.has_cache =
        stick.in && stick.out && (stick.was_asked || has_write_cache()) &&
        execute((struct command_wrapper){COMMAND_SIGNATURE, .command_bytes = 10, {SYNCHRONIZE_CACHE}}, NULL);
    stick.was_asked = true;
}
