// Each of 1,000 rounds has 1 + 1 + 1 + 1 + 1 + 10 = 15 loads and 1 + 1 + 1 + 1 + 10 = 14 stores. Only
// the load at `far` misses, once the stack's lines are in: it takes a new line of `table` each time.
#include "macros.inc"
_start:
        and     $-4096, %rsp
        mov     $1000, %ebx
        mov     $table, %ebp
1:
far:
        mov     (%rbp), %eax            // a load
near:
        movdqu  -32(%rsp), %xmm0        // a load
        movdqu  %xmm0, -48(%rsp)        // a store
        incq    -16(%rsp)               // a load and a store
        lock incq -16(%rsp)             // a load and a store
        call    function                // a store, and a load
        lea     -32(%rsp), %rsi
        lea     -64(%rsp), %rdi
        mov     $10, %ecx
        rep     movsb                   // 10 of each
        add     $64, %rbp
        dec     %ebx
        jnz     1b
        exit
function:
        ret

        .bss
        .balign 4096
table:
        .skip   64000
