/* The VGA text screen that a BIOS leaves set up. */
#include "boot/console.h"

#include "arch/x86/instructions.h"
#include "boot/multiboot/info.h"

enum {
    COLUMNS = 80,
    ROWS = 25,
    BIOS_VIDEO_MODE = 0x449,
    MODE_COLOUR_TEXT = 3,
    FULL_BLOCK = 0xDB,
    PORT_CRTC = 0x3D4,
    CRTC_CURSOR_OFF = 0x200A /* the cursor's start register, with its disable bit */
};

#define SCREEN ((volatile uint16_t *)0xB8000)

/* Under a hypervisor each access to the screen may be a VM exit, so only the cells that change are written.
 */
static uint16_t shown[ROWS * COLUMNS];

static bool has_screen(void)
{
    const uint16_t blank = INK_GREY << 8 | ' ';
    if ((bios_word(BIOS_VIDEO_MODE - 1) >> 8 & 0x7F) != MODE_COLOUR_TEXT)
        return false;
    SCREEN[0] = blank;
    return SCREEN[0] == blank;
}

bool console_open(bool log_is_on_serial, struct grid *ret_grid)
{
    (void)log_is_on_serial;
    if (!has_screen())
        return false;
    outw(PORT_CRTC, CRTC_CURSOR_OFF);
    ret_grid->columns = COLUMNS;
    ret_grid->rows = ROWS;
    return true;
}

void console_draw(const struct grid *grid)
{
    for (unsigned i = 0; i < ROWS * COLUMNS; i++) {
        struct cell cell = grid->cells[i / COLUMNS][i % COLUMNS];
        uint16_t word = (uint16_t)(cell.colours << 8 |
                                   (cell.character == CONSOLE_FULL_BLOCK ? FULL_BLOCK : cell.character));
        if (word != shown[i])
            SCREEN[i] = shown[i] = word;
    }
}

/* No program follows the image. */
void console_close(void)
{
}
