// 1 + 2 x 1000 + 3 = 2004 instructions, and 1000 + 1 branches.
#include "macros.inc"
_start:
        mov     $1000, %ecx
1:
        dec     %ecx
        jnz     1b
        exit    7
