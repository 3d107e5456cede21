/* Whole pages, and no section both writable and executable: strict firmware refuses anything else. */
ENTRY(efi_main)
SECTIONS
{
    . = __image_base__ + 4096;
    .text : { image_code = .; *(.text .text.*) }
    .rdata ALIGN(4096) : { image_constants = .; *(.rodata .rodata.*) }
    .data ALIGN(4096) : { image_data = .; *(.data .data.*) }
    .bss ALIGN(4096) : { *(.bss .bss.*) image_end = .; }
    .reloc ALIGN(4096) : { *(.reloc) }
    /DISCARD/ : { *(.comment .note .note.* .eh_frame) }
}
