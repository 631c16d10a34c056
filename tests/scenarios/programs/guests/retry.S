// 6 + 1 + 2 + 2 + 1 + 3 = 15 instructions, and 1 + 1 + 1 + 1 + 1 branches. The jump faults, and
// retires only when the handler has mended its register.
#include "macros.inc"
_start:
        catch   11, handler
        xor     %eax, %eax
        jmp     *(%rax)
onward:
        exit
handler:
        movq    $pointer, 144(%rdx)
        ret
pointer:
        .quad   onward
