// 2 + 4 = 6 instructions, and 2 branches, before SIGKILL.
#include "macros.inc"
_start:
        mov     $39, %eax
        syscall
        mov     %eax, %edi
        mov     $62, %eax
        mov     $9, %esi
        syscall
        exit
