#!/usr/bin/env bash
# Usage: make-stick.sh IMAGE.efi pmudrill.conf OUT.img
# A GPT disk with one FAT16 partition. Needs no root, and the same input gives the same bytes.
set -euo pipefail
efi=${1:?} conf=${2:?} out=${3:?}
export PATH=$PATH:/usr/sbin:/sbin TZ=UTC SOURCE_DATE_EPOCH=946684800 MTOOLS_SKIP_CHECK=1
partition=$out@@1M

rm -f "$out"
truncate -s 64M "$out"
# A basic data partition, because Windows and macOS do not show an EFI system partition, and users must edit
# the files. Firmware boots from any FAT partition of a removable disk.
sgdisk --disk-guid=706d7564-7269-4c6c-8000-000000000000 --new=1:1M:+62M --typecode=1:0700 \
    --partition-guid=1:706d7564-7269-4c6c-8000-000000000001 --change-name=1:pmudrill "$out" >/dev/null
mformat -i "$partition" -T $((62 * 2048)) -h 64 -s 32 -H 2048 -c 4 -N 706d7564 -v PMUDRILL ::
mmd -i "$partition" ::EFI ::EFI/BOOT ::pmudrill ::pmudrill/scenarios ::pmudrill/logs
mcopy -i "$partition" "$efi" ::EFI/BOOT/BOOTX64.EFI
mcopy -i "$partition" "$conf" ::pmudrill/pmudrill.conf
nasm -f bin -Werror "$(dirname "$0")/../boot/uefi/bios_notice.asm" -o "$out.mbr"
dd if="$out.mbr" of="$out" conv=notrunc status=none
rm "$out.mbr"
