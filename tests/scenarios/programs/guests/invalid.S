// 6 + 1 + (2 + 2 + 2) x 100 + 3 = 610 instructions, and 1 + 3 x 100 + 1 branches.
#include "macros.inc"
_start:
        catch   4, handler
        mov     $100, %ebx
1:
        ud2
        dec     %ebx
        jnz     1b
        exit
handler:
        addq    $2, saved_ip(%rdx)
        ret
