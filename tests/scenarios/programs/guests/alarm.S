// A timer interrupts a loop that is mostly branches. With n signals, which is the exit status:
// 6 + 5 + 2 + 5 x 3000000 + 4n + 3 instructions, and 1 + 1 + 4 x 3000000 + 2n + 1 branches.
#include "macros.inc"
_start:
        catch   14, handler
        mov     $38, %eax
        xor     %edi, %edi
        mov     $timer, %esi
        xor     %edx, %edx
        syscall
        mov     $3000000, %ebx
        mov     $function, %ebp
again:
        call    *%rbp
        jmp     1f
function:
        ret
1:
        dec     %ebx
        jnz     again
        mov     $231, %eax
        mov     signals, %edi
        syscall
handler:
        incl    signals
        ret
        .data
signals:
        .long   0
timer:
        .quad   0, 20000, 0, 1000
