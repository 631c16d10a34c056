// 2 instructions, and no branch, before SIGSEGV.
#include "macros.inc"
_start:
        nop
        xor     %eax, %eax
        mov     (%rax), %eax
        nop
        exit
