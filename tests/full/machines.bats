#!/usr/bin/env bats
# Unusual machines and slow cases. QEMU_X2APIC=PATH names a QEMU from 9.0 on, if the installed one is older.

# shellcheck source=tests/boot/machine.bash
source tests/boot/machine.bash

@test "machines: the battery passes above 4 GiB with no-execute data and five paging levels" {
    seconds=900
    rig pmudrill "above-4g no-execute five-levels" thin=20 -m 8G "${MODEL[@]}" -cpu EPYC-Rome,check=off,+la57
    has ' paging_levels=5 ' ' image=0x[0-9a-f]{9} '
    ends_with_verdict pass
}

@test "machines: x2APIC at entry" {
    local QEMU=${QEMU_X2APIC:-${QEMU:-qemu-system-x86_64}}
    (($("$QEMU" -version | sed -n '1s/.*version \([0-9]*\).*/\1/p') >= 9)) || skip "this QEMU emulates no x2APIC"
    rig probe x2apic "" -cpu Skylake-Client,check=off -smp 4
    has ' apic=x2apic ' ' cpus=4 '
    ends_with_verdict pass
    rig pmudrill x2apic 'only=control/*,nmi/*' "${MODEL[@]}" -cpu EPYC-Rome,check=off,+x2apic
    has ' apic=x2apic '
    ends_with_verdict pass
}

@test "takeover: a CPU that never leaves a job is given up after a minute" {
    probe only=stuck
    ends_with_verdict pass
}

@test "takeover: Linux boots on all CPUs after end=return" {
    local kernels=(/boot/vmlinuz-*)
    make_stick "$IMAGE" 'end=return\nonly=control/*\n'
    mmove -i "$volume" ::EFI/BOOT/BOOTX64.EFI ::pmudrill.efi
    mcopy -i "$volume" "${kernels[-1]}" ::linux.efi
    put startup.nsh 'fs0:\r\npmudrill\r\nlinux console=ttyS0 panic=-1\r\n'
    seconds=300
    boot "${usb[@]}" "${MODEL[@]}" -m 512 -no-reboot
    has '^# pmudrill verdict=pass' 'smp: Brought up 1 node, 2 CPUs' 'Unable to mount root fs'
}

number_at() { # FILE SECTOR OFFSET
    od -An -tu8 -j $(($2 * 512 + $3)) -N8 "$1" | tr -d ' '
}

# QEMU records each write to the stick. Replaying them one by one gives every state that a power cut can leave.
@test "stick: after any write, older logs are whole and the new one is a start of the final log" {
    make_stick "$PROBE" 'only=long-log\nend=poweroff\n'
    put pmudrill/logs/0001.log 'an older log\n'
    cp "$stick" "$dir/replay.img"
    : >"$dir/writes"
    boot -device qemu-xhci -device usb-storage,drive=stick -blockdev "blklogwrites,node-name=stick,\
file.driver=file,file.filename=$stick,log.driver=file,log.filename=$dir/writes"
    mcopy -i "$volume" ::pmudrill/logs/0002.log "$dir/final"

    local at=1 sectors states=0
    volume=$dir/replay.img@@1M
    while ((at * 512 < $(stat -c %s "$dir/writes"))); do
        sectors=$(number_at "$dir/writes" $at 8)
        dd if="$dir/writes" of="$dir/replay.img" skip=$((at + 1)) seek="$(number_at "$dir/writes" $at 0)" \
            count="$sectors" conv=notrunc status=none
        at=$((at + 1 + sectors))
        [[ $(mtype -i "$volume" ::pmudrill/logs/0001.log) == 'an older log' ]]
        mdir -i "$volume" ::pmudrill/logs/0002.log &>/dev/null || continue
        # The firmware writes the new size before the new text, so the tail may still be empty sectors.
        mtype -i "$volume" ::pmudrill/logs/0002.log >"$dir/raw"
        tr -d '\0' <"$dir/raw" >"$dir/so-far"
        # Until the log begins, the file has the steps of booting.
        [[ $(head -c 6 "$dir/so-far") != '# step' ]] || continue
        cmp -n "$(stat -c %s "$dir/so-far")" "$dir/so-far" "$dir/final"
        states=$((states + 1))
    done
    ((states > 50))
    cmp "$dir/so-far" "$dir/final"
}

@test "stick: one that is write-protected is a warning" {
    make_stick "$PROBE" 'only=nothing\nend=poweroff\n'
    boot "${usb[@]}" -set drive.stick.readonly=on
    has '^# warning=stick text="No log is saved'
    ends_with_verdict pass
}

@test "stick: one that is pulled out is a warning" {
    make_stick "$IMAGE" 'only=control/*,stop/*,nmi/*\nend=poweroff\n'
    start_with_monitor "${usb[@]}" "${MODEL[@]}"
    await '^ok 2 '
    tell_monitor 'device_del plug'
    finish
    has '^# warning=stick .*0001.log is incomplete'
    ends_with_verdict pass
}

@test "takeover: end=reboot boots again" {
    make_stick "$PROBE" 'only=nothing\nend=reboot\n'
    start "${usb[@]}"
    await 'log_file=pmudrill/logs/0002.log'
}

@test "takeover: a machine check in the real image gives its registers and a verdict" {
    start_with_monitor -kernel "$IMAGE" -append 'only=control/*,stop/* end=poweroff' "${MODEL[@]}" -smp 1
    await '^ok 4 '
    tell_monitor 'mce 0 1 0xb200000000000000 5 0 0'
    finish
    has '^# registers .*vector=(18|0x12) '
    ends_with_verdict error
}

@test "loaders: two CPUs pass under firmware with SMM and Secure Boot" {
    seconds=600
    make_signed_stick 'end=poweroff\nonly=control/*,nmi/*\n'
    boot "${usb[@]}" "${MODEL[@]}"
    has ' secure_boot=on ' ' cpus=2 '
    ends_with_verdict pass
}
