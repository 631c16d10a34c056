// 5 + 1 + 4 x 3000 + 3 = 12009 instructions, and 1 + 3000 + 1 branches: the loop rewrites itself.
#include "macros.inc"
        .balign 4096
_start:
        mov     $10, %eax  // mprotect
        mov     $_start, %edi
        mov     $4096, %esi
        mov     $7, %edx
        syscall
        mov     $3000, %ecx
1:
        mov     %ecx, 2f + 1
2:
        mov     $0x12345678, %eax
        dec     %ecx
        jnz     1b
        exit
