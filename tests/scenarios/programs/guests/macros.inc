// For programs of known length. Each file's first comment does the sum.
        .section .note.GNU-stack, "", @progbits
        .text
        .globl _start

// 3 instructions, of which 1 is a branch.
.macro  exit status=0
        mov     $231, %eax
        mov     $\status, %edi
        syscall
.endm

// 6 instructions, of which 1 is a branch. Each return from the handler runs 2 more, with 1 branch.
.macro  catch signal, handler
        mov     $13, %eax
        mov     $\signal, %edi
        mov     $action\@, %esi
        xor     %edx, %edx
        mov     $8, %r10d
        syscall
        .subsection 1
restorer\@:
        mov     $15, %eax
        syscall
        .data
action\@:
        .quad   \handler, 0x04000004, restorer\@, 0  // SA_RESTORER | SA_SIGINFO
        .text
.endm

// The interrupted ip, in the context that a handler gets in %rdx.
        .set    saved_ip, 168
