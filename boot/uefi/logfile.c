#include "boot/logfile.h"

#include "arch/x86/takeover.h"
#include "boot/notes.h"
#include "boot/parse/ucs2.h"
#include "boot/uefi/volume.h"
#include "src/platform.h"

#include <string.h>

#define CREATE (EFI_FILE_MODE_CREATE | EFI_FILE_MODE_READ | EFI_FILE_MODE_WRITE)

enum {
    BUFFER_BYTES = 64 * 1024,
    EARLIER_BYTES = 4 * 1024 * 1024,
    MAX_DIGITS = 18,
    MAX_NAME = MAX_DIGITS + sizeof "0.log"
};

static EFI_FILE *file;
static char path[sizeof "pmudrill/logs/" + MAX_NAME];
static char buffer[BUFFER_BYTES];
static size_t buffered;
static bool rewinds;
static char *earlier;

/* 0 for a name that does not start with a number. */
static uint64_t number_of(const CHAR16 *name)
{
    uint64_t number = 0;
    for (size_t i = 0; name[i] >= '0' && name[i] <= '9'; i++) {
        if (i == MAX_DIGITS)
            return 0;
        number = number * 10 + name[i] - '0';
    }
    return number;
}

/* Opening an old log would write over it, so the whole folder must be readable. `ret_last` starts empty. */
static EFI_STATUS find_last(EFI_FILE *folder, union volume_entry *ret_last)
{
    union volume_entry entry;
    EFI_STATUS status;
    while ((status = volume_next_entry(folder, &entry)) == EFI_SUCCESS)
        if (number_of(entry.info.FileName) > number_of(ret_last->info.FileName))
            *ret_last = entry;
    return status == EFI_NOT_FOUND ? EFI_SUCCESS : status;
}

static bool read_at(EFI_FILE *from, uint64_t position, char *text, UINTN size)
{
    return !EFI_ERROR(from->SetPosition(from, position)) && !EFI_ERROR(from->Read(from, &size, text));
}

/* A log that is too long loses its middle. Its start names the machine, and its end the last scenario. */
static void read_earlier_from(EFI_FILE *folder, union volume_entry *last)
{
    EFI_FILE *old;
    UINTN size = last->info.FileSize < EARLIER_BYTES ? last->info.FileSize : EARLIER_BYTES;
    UINTN head = size / 2, tail = size - head;
    char *text = paging_allocate(size + 1, ANY_ADDRESS, MAP_WRITE);
    if (!size || !text || EFI_ERROR(folder->Open(folder, &old, last->info.FileName, EFI_FILE_MODE_READ, 0)))
        return;
    if (read_at(old, 0, text, head) && read_at(old, last->info.FileSize - tail, text + head, tail))
        earlier = text;
    for (size_t i = 0; i < size; i++)
        if (!text[i])
            text[i] = '\x7F';
    old->Close(old);
}

static void read_earlier_log(void)
{
    union volume_entry last = {0};
    EFI_FILE *folder;
    if (EFI_ERROR(volume_open_file(L"\\pmudrill\\logs", EFI_FILE_MODE_READ, 0, &folder)))
        return;
    find_last(folder, &last);
    read_earlier_from(folder, &last);
    folder->Close(folder);
}

char *platform_earlier_log(void)
{
    return earlier;
}

static EFI_STATUS create_next_in(EFI_FILE *folder)
{
    union volume_entry last = {0};
    EFI_STATUS status = find_last(folder, &last);
    uint64_t highest = number_of(last.info.FileName);
    if (EFI_ERROR(status))
        return status;

    char name[MAX_NAME];
    CHAR16 wide_name[MAX_NAME];
    text_format(name, sizeof name, "%04lu.log", highest + 1);
    text_format(path, sizeof path, "pmudrill/logs/%s", name);
    ucs2_from_ascii(wide_name, MAX_NAME, name);
    return folder->Open(folder, &file, wide_name, CREATE, 0);
}

static EFI_STATUS create_file(void)
{
    EFI_FILE *folder;
    EFI_STATUS status = volume_open_file(L"\\pmudrill", CREATE, EFI_FILE_DIRECTORY, &folder);
    if (EFI_ERROR(status))
        return status;
    folder->Close(folder);
    status = volume_open_file(L"\\pmudrill\\logs", CREATE, EFI_FILE_DIRECTORY, &folder);
    if (EFI_ERROR(status))
        return status;
    status = create_next_in(folder);
    folder->Close(folder);
    return status;
}

void logfile_create(bool read_earlier)
{
    if (!volume_exists())
        return;
    if (read_earlier)
        read_earlier_log();
    EFI_STATUS status = create_file();
    if (EFI_ERROR(status)) {
        file = NULL;
        notes_warn("stick", "No log is saved: %s.", uefi_reason(status));
    }
}

void logfile_save(void)
{
    UINTN size = buffered;
    buffered = 0;
    if (!file || size == 0)
        return;
    /* Unset meanwhile, so that a driver that crashes is not called again. */
    EFI_FILE *writing = file;
    file = NULL;
    EFI_STATUS status = rewinds ? writing->SetPosition(writing, 0) : EFI_SUCCESS;
    rewinds = false;
    if (!EFI_ERROR(status))
        status = writing->Write(writing, &size, buffer);
    if (!EFI_ERROR(status))
        status = writing->Flush(writing);
    if (EFI_ERROR(status)) {
        writing->Close(writing);
        notes_warn("stick", "%s is incomplete: %s.", path, uefi_reason(status));
        return;
    }
    file = writing;
}

void logfile_commit(void)
{
    logfile_save();
    volume_flush_device();
}

void logfile_rewind(void)
{
    buffered = 0;
    rewinds = true;
}

void logfile_close(void)
{
    if (file)
        file->Close(file);
    file = NULL;
    volume_flush_device();
    volume_close();
}

void logfile_add_line(const char *line)
{
    size_t length = strlen(line);
    /* The second half of the buffer is for lines that come while the CPU cannot be lent. */
    if (buffered > sizeof buffer / 2 && !takeover_is_in_job()) {
        bool was_ours = takeover_lend();
        logfile_save();
        if (was_ours)
            takeover_reclaim();
    }
    if (!file || buffered + length + 1 > sizeof buffer)
        return;
    memcpy(buffer + buffered, line, length + 1);
    buffer[buffered + length] = '\n';
    buffered += length + 1;
}

const char *logfile_path(void)
{
    return file ? path : NULL;
}
