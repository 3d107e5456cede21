#include "tools/vm/nested.h"

#include "tools/message.h"
#include "tools/vm/command_line.h"
#include "tools/vm/guest.h"
#include "tools/vm/host_files.h"
#include "tools/vm/kernel.h"
#include "tools/vm/locate.h"
#include "tools/vm/model.h"

#include <stdio.h>
#include <string.h>

enum {
    HOST_MEMORY_MIB = 768,
    CONSOLE_LINES_SHOWN = 30
};

/*
 * Linux patches its own code as it boots, and QEMU now and then runs a stale INT3 of that on another CPU. So
 * the first process brings the others up. The options from the second line on only shorten the boot.
 */
#define KERNEL_OPTIONS                                                 \
    "console=ttyS2 ignore_loglevel panic=-1 nmi_watchdog=0 maxcpus=1 " \
    "mitigations=off rodata=off init_on_alloc=0 cryptomgr.notests "    \
    "initcall_blacklist=load_system_certificate_list"

char *nested_console_path(const char *workspace)
{
    return g_build_filename(workspace, "console", NULL);
}

/* We read the console back, so it always goes to a file of ours. --console may name a pipe, and gets a copy.
 */
static void add_serial_ports(GPtrArray *line, const Request *request, const char *workspace)
{
    g_autofree char *console = nested_console_path(workspace);
    g_autofree char *escaped = qemu_escape(console);
    g_autofree char *copy = request->console ? qemu_escape(request->console) : NULL;

    command_line_add(line, "-serial", "chardev:messages", "-chardev",
                     "file,id=messages,append=on,path=/dev/stderr", "-serial", "chardev:console", "-chardev",
                     NULL);
    command_line_printf(line, "file,id=console,path=%s%s%s", escaped, copy ? ",logfile=" : "",
                        copy ? copy : "");
}

/* The first process hands those with a module's name to that module. */
static void add_kernel_options(GPtrArray *line, const Request *request)
{
    g_autofree char *own = request->kernel_options ? g_strjoinv(" ", request->kernel_options) : NULL;

    /* With nested paging, SeaBIOS in the guest locks up the emulated host. */
    command_line_printf(line, KERNEL_OPTIONS "%s%s%s%s", request->bios ? " kvm_amd.npt=0" : "",
                        request->mediated ? " kvm_amd.enable_mediated_pmu=1" : "", own ? " " : "",
                        own ? own : "");
}

bool nested_command_line(GPtrArray *line, const Request *request, const char *workspace, GError **error)
{
    g_autofree char *qemu = locate_qemu(request, error);
    g_autofree char *kernel = qemu ? kernel_locate(request, error) : NULL;
    g_autofree char *initramfs = g_build_filename(workspace, "initramfs", NULL);

    if (!kernel)
        return false;
    command_line_add(line, qemu, "-M", "q35", NULL);
    /* A machine that is being moved exists twice. */
    guest_add_machine(line, request->host_cpus ? request->host_cpus : request->cpus,
                      HOST_MEMORY_MIB + 2 * guest_memory_mib(request));
    add_serial_ports(line, request, workspace);
    command_line_add(line, "-kernel", kernel, "-initrd", initramfs, "-append", NULL);
    add_kernel_options(line, request);
    return model_add_arguments(line, request, error) &&
           host_files_save(initramfs, request, kernel, qemu, error);
}

void nested_show_console(const char *workspace)
{
    g_autofree char *path = nested_console_path(workspace);
    g_autofree char *text = NULL;

    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || !g_file_get_contents(path, &text, NULL, NULL) ||
        !*g_strstrip(text) || strstr(text, NESTED_MARK "end "))
        return;

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    guint count = g_strv_length(lines);
    say("the console of the emulated host ends with:");
    for (guint i = count - MIN(count, CONSOLE_LINES_SHOWN); i < count; i++) {
        g_autofree char *line = printable_text(g_strchomp(lines[i]), -1);
        fprintf(stderr, "    %s\n", line);
    }
}
