// 2 + 8 x 100 + 3 = 805 instructions, and 7 x 100 + 1 branches.
#include "macros.inc"
_start:
        mov     $100, %ecx
        mov     $function, %ebx
again:
        call    function
        call    *%rbx
        jmp     over
function:
        ret
over:
        jmp     *pointer
        ud2
onward:
        dec     %ecx
        jnz     again
        exit
pointer:
        .quad   onward
