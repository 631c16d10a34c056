// Fills 16 KiB a byte at a time, ROUNDS times: 1 + 5 x ROUNDS + 3 instructions.
#include "macros.inc"
_start:
        mov     $ROUNDS, %ebx
1:
        lea     -16384(%rsp), %rdi
        mov     $16384, %ecx
        rep     stosb
        dec     %ebx
        jnz     1b
        exit
