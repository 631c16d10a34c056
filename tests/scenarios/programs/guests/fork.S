// The parent runs 4 + 6 + 3 = 13 instructions, with 2 + 1 + 1 branches. The child runs
// 2 + 1 + 2 x 200000 + 3 = 400006, with 1 + 200000 + 1.
#include "macros.inc"
_start:
        mov     $57, %eax
        syscall
        test    %eax, %eax
        jz      child
        mov     %eax, %edi
        mov     $61, %eax
        xor     %esi, %esi
        xor     %edx, %edx
        xor     %r10d, %r10d
        syscall
        exit
child:
        mov     $200000, %ecx
1:
        dec     %ecx
        jnz     1b
        exit
