// 6 + 1 + (3 + 2 + 2) x 100 + 3 = 710 instructions, and 1 + 3 x 100 + 1 branches. The load never
// retires, and the handler skips it.
#include "macros.inc"
_start:
        catch   11, handler
        mov     $100, %ebx
1:
        xor     %eax, %eax
        mov     (%rax), %eax
        dec     %ebx
        jnz     1b
        exit
handler:
        addq    $2, saved_ip(%rdx)
        ret
