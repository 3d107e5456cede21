#include "boot/console.h"

#include "boot/serial.h"
#include "boot/uefi/services.h"

#include <string.h>

enum {
    MAX_CONSOLES = 4,
    LEAST_COLUMNS = 80,
    LEAST_ROWS = 25
};
#define PLAIN EFI_TEXT_ATTR(EFI_LIGHTGRAY, EFI_BLACK)

static struct {
    SIMPLE_TEXT_OUTPUT_INTERFACE *output;
    BOOLEAN had_cursor;
} consoles[MAX_CONSOLES];
static size_t console_count;
static struct grid shown;

static void write_carriage_return(void *context)
{
    SIMPLE_TEXT_OUTPUT_INTERFACE *output = context;
    output->OutputString(output, L"\r");
}

/* A console's device path need not say that it also writes to the UART. U-Boot's does not. */
static void add(SIMPLE_TEXT_OUTPUT_INTERFACE *output)
{
    UINTN columns, rows;
    if (serial_carries(write_carriage_return, output) ||
        EFI_ERROR(output->QueryMode(output, (UINTN)output->Mode->Mode, &columns, &rows)) ||
        columns < LEAST_COLUMNS || rows < LEAST_ROWS)
        return;
    /* Writing to the last column can scroll, and the last row is for the next program. */
    if (columns - 1 < shown.columns)
        shown.columns = (unsigned)columns - 1;
    if (rows - 1 < shown.rows)
        shown.rows = (unsigned)rows - 1;

    consoles[console_count].output = output;
    consoles[console_count++].had_cursor = output->Mode->CursorVisible;
    output->EnableCursor(output, FALSE);
    output->SetAttribute(output, PLAIN);
    output->ClearScreen(output);
}

/* ConOut, which copies its text to every other console, has no device path. */
static bool add_if_display(EFI_HANDLE handle, void *output)
{
    if (uefi_protocol(handle, GUID(EFI_DEVICE_PATH_PROTOCOL_GUID)) && !uefi_is_behind_uart(handle))
        add(output);
    return console_count == MAX_CONSOLES;
}

static bool is_terminal(EFI_HANDLE handle, void *output)
{
    (void)output;
    return uefi_is_behind_uart(handle);
}

bool console_open(bool log_is_on_serial, struct grid *ret_grid)
{
    EFI_GUID *text_output = GUID(EFI_SIMPLE_TEXT_OUTPUT_PROTOCOL_GUID);
    shown.columns = CONSOLE_MAX_COLUMNS;
    shown.rows = CONSOLE_MAX_ROWS;
    uefi_find(text_output, add_if_display);
    if (console_count == 0 && uefi_system()->ConOut &&
        (!log_is_on_serial || !uefi_find(text_output, is_terminal)))
        add(uefi_system()->ConOut);

    for (unsigned row = 0; row < shown.rows; row++)
        for (unsigned column = 0; column < shown.columns; column++)
            shown.cells[row][column] = (struct cell){' ', PLAIN};
    *ret_grid = shown;
    return console_count > 0;
}

static void put(unsigned column, unsigned row, uint8_t colours, CHAR16 *text)
{
    for (size_t i = 0; i < console_count; i++) {
        SIMPLE_TEXT_OUTPUT_INTERFACE *output = consoles[i].output;
        output->SetCursorPosition(output, column, row);
        output->SetAttribute(output, colours);
        output->OutputString(output, text);
    }
}

static bool is_same(struct cell a, struct cell b)
{
    return a.character == b.character && a.colours == b.colours;
}

/* Firmware draws slowly, so each call takes the changed stretch of one colour. */
static void draw_row(const struct cell *cells, unsigned row)
{
    for (unsigned first = 0; first < shown.columns; first++) {
        if (is_same(cells[first], shown.cells[row][first]))
            continue;
        CHAR16 text[CONSOLE_MAX_COLUMNS + 1];
        unsigned last = first;
        for (unsigned i = first; i < shown.columns && cells[i].colours == cells[first].colours; i++) {
            text[i - first] = cells[i].character;
            if (!is_same(cells[i], shown.cells[row][i]))
                last = i;
        }
        text[last - first + 1] = 0;
        put(first, row, cells[first].colours, text);
        first = last;
    }
    memcpy(shown.cells[row], cells, sizeof shown.cells[row]);
}

void console_draw(const struct grid *grid)
{
    for (unsigned row = 0; row < shown.rows; row++)
        draw_row(grid->cells[row], row);
}

void console_close(void)
{
    put(0, shown.rows, PLAIN, L"");
    for (size_t i = 0; i < console_count; i++)
        consoles[i].output->EnableCursor(consoles[i].output, consoles[i].had_cursor);
}
