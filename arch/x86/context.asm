; Small changes of a CPU's context: halting, segments and stacks. entry.h describes each.
%include "arch/x86/layout.inc"

global halt_until_interrupt, halt_instruction, iret_to_self
global save_segments, load_segments, read_rflags, call_on_stack

section .text

halt_until_interrupt:
    mov byte [rdi], 1
    sti
halt_instruction:
    hlt
    cli
    ret

iret_to_self:
    pop rcx
    mov rax, rsp
    push SELECTOR_DATA
    push rax
    pushfq
    push SELECTOR_CODE
    push rcx
    iretq

save_segments:
    mov [rdi], cs
    mov [rdi + 2], ss
    mov [rdi + 4], ds
    mov [rdi + 6], es
    ret

load_segments:
    mov ss, [rdi + 2]
    mov ds, [rdi + 4]
    mov es, [rdi + 6]
    pop rcx
    movzx eax, word [rdi]
    push rax
    push rcx
    o64 retf

read_rflags:
    pushfq
    pop rax
    ret

call_on_stack:
    push rbp
    mov rbp, rsp
    mov rsp, rsi
    call rdi
    leave
    ret
