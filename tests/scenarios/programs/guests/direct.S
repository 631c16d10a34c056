// 6 + 2 + 1 + 3 = 12 instructions, and 1 + 1 + 1 + 1 branches. The call looks like a signal.
#include "macros.inc"
_start:
        catch   10, handler
        mov     $handler, %ebx
        call    *%rbx
        exit
handler:
        ret
