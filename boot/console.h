/* A grid of characters on the firmware's text consoles. Boot CPU only, while the firmware has it. */
#ifndef BOOT_CONSOLE_H
#define BOOT_CONSOLE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    CONSOLE_MAX_COLUMNS = 160,
    CONSOLE_MAX_ROWS = 50
};

/* UEFI and VGA encode a text attribute alike. */
enum {
    INK_GREY = 0x07,
    INK_YELLOW = 0x0E,
    INK_WHITE = 0x0F,
    ON_BLUE = 0x10,
    ON_GREEN = 0x20,
    ON_RED = 0x40,
    ON_MAGENTA = 0x50,
    ON_GREY = 0x70
};

enum {
    CONSOLE_FULL_BLOCK = 0x2588
};

struct cell {
    uint16_t character; /* printable ASCII, or the full block */
    uint8_t colours;
};

struct grid {
    unsigned columns, rows; /* at least 79 by 24 */
    struct cell cells[CONSOLE_MAX_ROWS][CONSOLE_MAX_COLUMNS];
};

/* Finds the consoles that cannot garble the log, clears them and sets the grid's size. False if there is
 * none. */
bool console_open(bool log_is_on_serial, struct grid *ret_grid);

/* Draws the cells that have changed. */
void console_draw(const struct grid *grid);

/* Leaves the cursor below the grid, for the next program. */
void console_close(void);

#endif
