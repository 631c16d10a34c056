// 5 + 1 + 2 x 100000 + 3 = 200009 instructions, and 1 + 100000 + 1 branches, after closing every
// descriptor.
#include "macros.inc"
_start:
        mov     $436, %eax
        xor     %edi, %edi
        mov     $-1, %esi
        xor     %edx, %edx
        syscall
        mov     $100000, %ecx
1:
        dec     %ecx
        jnz     1b
        exit
