; The stick's master boot record. Only a BIOS runs it. It says what to use instead, on the screen and on the first
; serial port, waits for a key, and then lets the BIOS try its next device.
bits 16
org 0x7C00

UART            equ 0x3F8
UART_STATUS     equ UART + 5
UART_HAS_ROOM   equ 0x20
CODE_BYTES      equ 440                         ; the disk's signature and the partition table follow

    xor ax, ax
    mov ds, ax
    cld
    sti
    mov si, notice
next:
    mov dx, UART_STATUS
    xor cx, cx
.wait:
    in al, dx
    test al, UART_HAS_ROOM
    loopz .wait
    lodsb
    test al, al
    jz done
    mov dx, UART
    out dx, al
    mov ah, 0x0E                                ; write one character to the screen
    mov bx, 7
    int 0x10
    jmp next
done:
    xor ax, ax                                  ; wait for a key
    int 0x16
    int 0x18

notice:
    db 13, 10, "pmudrill: this stick needs UEFI. On a BIOS, boot pmudrill.mb with GRUB.", 13, 10, 0

    times CODE_BYTES - ($ - $$) db 0
