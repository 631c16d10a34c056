// 2 + 604 x 100 + 3 = 60405 instructions, and 1 + 100 + 1 branches. QEMU ends blocks at the
// instruction that straddles a page, in the long run and at pause.
#include "macros.inc"
_start:
        mov     $100, %ecx
        jmp     1f
        .balign 4096
        .skip   4096 - 5
1:
        nop
        movabs  $0x1122334455667788, %rax
        .fill   599, 1, 0x90
        pause
        dec     %ecx
        jnz     1b
        exit
