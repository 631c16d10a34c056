// 1 + 6 x 10 + 3 = 64 instructions, and 10 + 1 branches: rep counts once, even for 0 rounds.
#include "macros.inc"
_start:
        mov     $10, %ebx
1:
        lea     -100(%rsp), %rdi
        mov     $100, %ecx
        rep     stosb
        rep     stosb
        dec     %ebx
        jnz     1b
        exit
