/* The Multiboot kernel has no driver for any disk, so it keeps no log file. */
#include "boot/logfile.h"

#include "boot/multiboot/input.h"
#include "boot/notes.h"
#include "boot/serial.h"
#include "src/platform.h"

static char *earlier;

void logfile_create(bool read_earlier)
{
    if (!serial_port()->source)
        notes_warn("serial", "The log is lost: there is no serial port, and pmudrill.mb keeps no log file.");
    earlier = read_earlier ? multiboot_earlier_log() : NULL;
    if (read_earlier && !earlier)
        notes_warn(
            "resume",
            "pmudrill.mb keeps no log file. To go on after a reset, it needs the last log as a module.");
}

char *platform_earlier_log(void)
{
    return earlier;
}

const char *logfile_path(void)
{
    return NULL;
}

void logfile_add_line(const char *line)
{
    (void)line;
}

void logfile_rewind(void)
{
}

void logfile_save(void)
{
}

void logfile_commit(void)
{
}

void logfile_close(void)
{
}
