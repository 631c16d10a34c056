# 5 + 3 * 100,000 + 3 = 300,008 instructions and 100,001 branches, with page faults in mid-block and
# inside a REP.
        .globl _start
_start: movb $1, pages
        lea pages + 4000, %rdi
        mov $10000, %ecx
        rep stosb
        mov $100000, %ecx
1:      nop
        dec %ecx
        jnz 1b
        mov $60, %eax
        xor %edi, %edi
        syscall

        .bss
        .balign 4096
pages:  .space 16384
        .section .note.GNU-stack, "", @progbits
