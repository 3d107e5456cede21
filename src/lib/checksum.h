/* The log's checksum: 32-bit FNV-1a over lines, each without spaces at its end and followed by a line feed.
 */
#ifndef SRC_LIB_CHECKSUM_H
#define SRC_LIB_CHECKSUM_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define CHECKSUM_NAME "fnv1a"
#define CHECKSUM_START 0x811C9DC5U
#define CHECKSUM_PRIME 0x01000193U

/* A lab's logger, such as LAVA's, puts backslashes before quotation marks and other backslashes. */
static inline bool is_added_escape(const char *c)
{
    return c[0] == '\\' && (c[1] == '\\' || c[1] == '"');
}

static inline uint32_t checksum_line(uint32_t sum, const char *line, size_t length)
{
    /* Handlers write these lines, behind the back of the code that keeps the sum. */
    if (strncmp(line, "# waiting ", sizeof "# waiting") == 0 ||
        strncmp(line, "# exception ", sizeof "# exception") == 0)
        return sum;
    while (length && line[length - 1] == ' ')
        length--;
    for (size_t i = 0; i < length; i++)
        if (!is_added_escape(line + i))
            sum = (sum ^ (unsigned char)line[i]) * CHECKSUM_PRIME;
    return (sum ^ '\n') * CHECKSUM_PRIME;
}

#endif
