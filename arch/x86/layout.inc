; What the assembly knows of cpu.h. cpu.c asserts the offsets.
SELECTOR_CODE      equ 0x3C0
SELECTOR_DATA      equ 0x3C8
SELECTOR_USER_CODE equ 0x3D0
SELECTOR_USER_DATA equ 0x3D8
CPU_GUARD          equ 0x400
CPU_RSP0           equ 0x40C
CPU_IN_NMI         equ 0x480
CPU_NMI_NESTED     equ 0x481
CPU_NMI_AT_RETURN  equ 0x482

bits 64
default rel
