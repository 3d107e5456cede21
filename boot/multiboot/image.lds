/* A flat file that is loaded at 1 MiB. The header in start.asm tells the loader these addresses. */
ENTRY(start)
SECTIONS
{
    . = 1M;
    .text : { image_code = .; KEEP(*(.header)) *(.text .text.*) }
    .rodata ALIGN(4096) : { image_constants = .; *(.rodata .rodata.*) }
    .data ALIGN(4096) : { image_data = .; *(.data .data.* .got .got.plt) image_file_end = .; }
    .bss ALIGN(4096) : { *(.bss .bss.*) image_end = .; }
    /DISCARD/ : { *(.comment .note .note.* .eh_frame) }
}
