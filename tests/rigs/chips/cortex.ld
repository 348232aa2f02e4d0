/* The memory of QEMU's micro:bit. */
MEMORY {
    flash : ORIGIN = 0, LENGTH = 256K
    ram : ORIGIN = 0x20000000, LENGTH = 16K
}
ENTRY(start)
stack_top = ORIGIN(ram) + LENGTH(ram);
SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text* .rodata*) . = ALIGN(4); } > flash
    .ARM.exidx : { *(.ARM.exidx*) } > flash
    .data : { data_start = .; *(.data*) . = ALIGN(4); data_end = .; } > ram AT > flash
    data_image = LOADADDR(.data);
    .bss : { *(.bss* COMMON) . = ALIGN(4); bss_end = .; } > ram
}
