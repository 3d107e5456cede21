/* The log's copy on the stick. Boot CPU only. */
#ifndef BOOT_LOGFILE_H
#define BOOT_LOGFILE_H

#include <stdbool.h>

/* Gathers a line in memory. Outside a job, it lends the CPU to save them when there are many. */
void logfile_add_line(const char *line);

/* The next lines take the place of all before them, which must be shorter. */
void logfile_rewind(void);

/* The file's path from the volume's root, or NULL if no log is being saved. */
const char *logfile_path(void);

/* While the firmware has the CPU. A failure is a warning, after which nothing more is saved. */
void logfile_create(bool read_earlier); /* for platform_earlier_log() */
void logfile_save(void);
void logfile_commit(void); /* saves, and makes that outlast a power cut */
void logfile_close(void);

#endif
