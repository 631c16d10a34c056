// A loop of 16 instructions, which run 1009 x 100 times each.
#include "macros.inc"
_start:
        mov     $100900, %ecx
1:
        .rept   14
        inc     %eax
        .endr
        dec     %ecx
        jnz     1b
        exit
