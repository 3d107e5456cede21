#!/usr/bin/env bats
# pmudrill.mb, as QEMU's own Multiboot loader starts it on SeaBIOS.

bats_require_minimum_version 1.5.0

# shellcheck source=tests/boot/machine.bash
source tests/boot/machine.bash

multiboot() { # OPTIONS [QEMU-ARGUMENT...]
    firmware=()
    boot -kernel build/pmudrill.mb -append "end=poweroff $1" "${@:2}"
}

@test "multiboot: modules are scenarios and options, every CPU is tested, and there is no log file" {
    printf 'scenario mine/one\r\nexpect cpus == 1\r\n' >"$dir/one.drill"
    printf 'seed = 7\nonly = control/*\n' >"$dir/PMUDRILL.CONF"
    multiboot 'only=@files,nmi/from-*' "${MODEL[@]}" -M q35 -smp 3 -initrd "$dir/one.drill,$dir/PMUDRILL.CONF"
    has ' cpus=3 seed=7 ' ' bios_vendor=SeaBIOS ' ' boot=multiboot' ' log_file=none' '^ok [0-9]+ - mine/one$' \
        '^ok [0-9]+ - nmi/from-another-cpu$'
    lacks '^# warning=(acpi|smbios|cpus|serial|options)'
    ends_with_verdict pass
}

@test "multiboot: a bad module and a bad option are named" {
    printf 'scenario mine/one\nfrobnicate\n' >"$dir/bad.drill"
    multiboot '' "${MODEL[@]}" -initrd "$dir/bad.drill"
    has '^# error=scenario .*pmudrill/scenarios/bad.drill'
    multiboot sede=1
    has "^# error=option text=\"unknown option 'sede'"
    ends_with_verdict error
}

@test "multiboot: the log goes to the debug port or to a PCI card" {
    serial=(-debugcon "file:$dir/serial")
    multiboot serial=0xE9
    has ' serial=0xe9 '
    ends_with_verdict error
    serial=(-chardev "file,id=card,path=$dir/serial" -device 'pci-serial,chardev=card')
    multiboot ''
    has ' serial_from=pci '
}

@test "multiboot: the verdict is on the VGA screen, which also says that the log is lost" {
    firmware=() serial=()
    start_with_monitor -vga std -kernel build/pmudrill.mb
    until tr -d '\000-\037' <"$dir/screen" | grep -aq 'E.\?R.\?R.\?O.\?R.\?:'; do
        kill -0 "$qemu_pid"
        tell_monitor "pmemsave 0xb8000 4000 \"$dir/screen\""
        sleep 0.3
    done
    tell_monitor quit
    finish
    tr -d '\000-\037' <"$dir/screen" | grep -aq 'The log is lost'
}

@test "multiboot: without ACPI the 8254 gives the time, end=reboot resets, and the run cannot pass" {
    firmware=()
    boot -no-reboot -machine acpi=off "${MODEL[@]}" -kernel build/pmudrill.mb -append 'end=reboot only=control/idle'
    has '^# error=cpu-start ' ' tsc_khz=[0-9]{7} '
    ends_with_verdict error
}

@test "multiboot: a 32-bit processor and a BIOS that boots the stick each get one line" {
    firmware=()
    start -cpu qemu32 -kernel build/pmudrill.mb
    await 'pmudrill needs a 64-bit processor'
    teardown
    finish || true
    start -snapshot -drive format=raw,file=build/pmudrill.img
    await 'this stick needs UEFI. On a BIOS, boot pmudrill.mb'
}

@test "multiboot: pmudrill run --firmware bios catches a fault, and goes on after a reset" {
    printf 'scenario mine/one\ncheck\n' >"$dir/my one,1.drill"
    run -1 build/pmudrill run --firmware bios --fault exit-resets --scenario "$dir/my one,1.drill" only=overflow/at-cpuid
    has ' boot=multiboot' '^# finding=reset ' '^ok [0-9]+ - mine/one$'
    run -2 build/pmudrill run --firmware coreboot
    has 'takes uefi or bios'
    run -2 build/pmudrill run --firmware bios --image build/pmudrill.efi
    has 'is not a Multiboot kernel'
}
