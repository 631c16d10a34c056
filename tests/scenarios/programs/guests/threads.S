// Each of 3 threads runs 1 + 2 x 500000 + 3 instructions, with 500000 + 1 branches. Starting two of
// them takes 2 x (6 + 2) more, with 2 x (2 + 1) branches: 3000028 and 1500009 in all.
#include "macros.inc"
_start:
        mov     $56, %eax
        mov     $0x50f00, %edi  // As a thread.
        mov     %rsp, %rsi
        syscall
        test    %eax, %eax
        jz      work
        mov     $56, %eax
        mov     $0x50f00, %edi  // As a thread.
        mov     %rsp, %rsi
        syscall
        test    %eax, %eax
        jz      work
work:
        mov     $500000, %ecx
1:
        dec     %ecx
        jnz     1b
        mov     $60, %eax
        xor     %edi, %edi
        syscall
