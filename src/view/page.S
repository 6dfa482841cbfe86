/* The bundled page, as a string. */
    .section .rodata
    .globl view_page
    .hidden view_page
view_page:
    .incbin PAGE
    .byte 0

    .section .note.GNU-stack, "", %progbits
