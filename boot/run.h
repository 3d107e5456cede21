#ifndef BOOT_RUN_H
#define BOOT_RUN_H

#include "src/platform.h"

/* Takes the machine and does the whole run. It returns only for end=return, with the firmware's tables loaded
 * again. */
enum verdict run_image(void);

#endif
