; Where exceptions, NMIs and interrupts enter. The frames are described in entry.h.
%include "arch/x86/layout.inc"

extern exception_dispatch, nmi_dispatch, wake_dispatch, lvt_dispatch, halt_timer_dispatch
global exception_stubs, nmi_entry, wake_entry, lvt_entry, halt_timer_entry, spurious_entry, syscall_entry

VECTORS_WITH_ERROR_CODE equ 1 << 8 | 11111b << 10 | 1 << 17 | 1 << 21 | 11b << 29

%macro push_each 1-*
%rep %0
    push %1
%rotate 1
%endrep
%endmacro

%macro pop_each 1-*
%rep %0
    pop %1
%rotate 1
%endrep
%endmacro

; Leaves RAX and RCX on the stack.
%macro call_with_interrupt_frame 1
    push_each rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    cld
    mov rdi, rsp
    call %1
    pop_each r11, r10, r9, r8, rdi, rsi, rdx
%endmacro

%macro load_each 1-*
%assign offset 0
%rep %0
    mov %1, [rsp + offset]
%assign offset offset + 8
%rotate 1
%endrep
%endmacro

%macro this_cpu 1
    sub rsp, 16
    sgdt [rsp + 6]
    mov %1, [rsp + 8]
    add rsp, 16
%endmacro

SAVED_BYTES equ 9 * 8                   ; below the IRET frame, which starts with RIP

section .text

; The NMI has no IST stack on purpose. An SMI handler's IRET can let a second NMI in at any instruction, which
; on an IST stack would overwrite the first one's frame. Ring 0 always has a good stack here, and no red zone.
;
; Such a nested NMI is held back as the CPU would have held it: it sets a flag and resumes the first, whose handler
; then runs once more. It knows that it is nested by CPU_IN_NMI, or by having interrupted this very code.
align 16
nmi_entry:
    push_each rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    this_cpu rdx
    lea rcx, [nmi_entry]
    mov rax, [rsp + SAVED_BYTES]
    sub rax, rcx
    cmp rax, .end - nmi_entry
    jb .nested
    cmp byte [rdx + CPU_IN_NMI], 0
    jne .nested
    movzx esi, byte [rdx + CPU_NMI_AT_RETURN]
    mov byte [rdx + CPU_NMI_AT_RETURN], 0
.dispatch:
    mov byte [rdx + CPU_IN_NMI], 1
    cld
    mov rdi, rsp
    call nmi_dispatch
    this_cpu rdx
    mov byte [rdx + CPU_IN_NMI], 0
    test al, al
    jz .storm

; From here to the IRET it is too late for the flag, so a nested NMI sends the first back to .again instead.
.leave:
    cmp byte [rdx + CPU_NMI_NESTED], 0
    jne .again
    load_each r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    add rsp, SAVED_BYTES
.return:
    iretq

.again:
    this_cpu rdx
    mov byte [rdx + CPU_NMI_NESTED], 0
    mov esi, 1
    jmp .dispatch

; At the IRET all is as at the entry, so the first NMI starts again from there. Its handler learns that it is nested.
.nested_at_return:
    mov byte [rdx + CPU_NMI_AT_RETURN], 1
    mov [rsp + SAVED_BYTES], rcx
    jmp .resume
.nested:
    cmp rax, .return - nmi_entry
    je .nested_at_return
    mov byte [rdx + CPU_NMI_NESTED], 1
    sub rax, .leave - nmi_entry
    cmp rax, .return - .leave
    jae .resume
    lea rax, [.again]
    mov [rsp + SAVED_BYTES], rax
    jmp .resume

.storm:
    mov byte [rdx + CPU_NMI_NESTED], 0
.resume:
    pop_each r11, r10, r9, r8, rdi, rsi, rdx

; Only IRET unblocks NMIs, so resume ring 0 with POPF and RET. Their operands go just below the interrupted
; stack pointer, over the frame's last two words.
    mov rax, [rsp + 40]                 ; RSP
    sub rax, 16
    mov rcx, [rsp + 16]                 ; RIP
    mov [rax + 8], rcx
    mov rcx, [rsp + 32]                 ; RFLAGS
    mov [rax], rcx
    mov [rsp + 16], rax
    pop_each rcx, rax, rsp
    popfq
    ret
.end:

wake_entry:
    call_with_interrupt_frame wake_dispatch
    pop_each rcx, rax
    iretq

halt_timer_entry:
    call_with_interrupt_frame halt_timer_dispatch
    pop_each rcx, rax
    iretq

lvt_entry:
    call_with_interrupt_frame lvt_dispatch
    pop_each rcx, rax
spurious_entry:
    iretq

; Only a window's own sequence comes here, and it goes on in ring 0.
syscall_entry:
    jmp rcx

align 16
exception_stubs:
%assign vector 0
%rep 32
%if (VECTORS_WITH_ERROR_CODE >> vector & 1) == 0
    push 0
%endif
    push vector
    jmp exception_common
    align 16
%assign vector vector + 1
%endrep

exception_common:
    push_each r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rsp, rbx, rdx, rcx, rax
    cld
    mov rdi, rsp
    mov rbx, rsp
    and rsp, -16
    call exception_dispatch
    mov rsp, rbx
    pop_each rax, rcx, rdx, rbx, rbp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    add rsp, 16
    iretq
