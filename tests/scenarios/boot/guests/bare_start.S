# The parts of the bare-metal image whose instructions are counted, and its entry.
        .section .multiboot, "a"
        .long 0x1badb002, 0, -0x1badb002

        .text
        .globl start
start:  mov $stack_top, %esp
        lgdt gdt_pointer
        ljmp $8, $1f
1:      push %ebx
        call run

# Each of these starts its counters with a write of `value` to `msr`, its two arguments.
.macro function name
        .globl \name
\name:  pusha
        mov 36(%esp), %ecx
        mov 40(%esp), %eax
        xor %edx, %edx
        xor %ebx, %ebx
.endm
# Three instructions, none a branch. All three count, since a write lands as it retires.
.macro stop
        mov 36(%esp), %ecx
        xor %eax, %eax
        wrmsr
        popa
        ret
.endm

# 1 + 2 * 1000 + 3 instructions, and 1000 branches.
function count_loop
        wrmsr
        mov $1000, %ebx
1:      dec %ebx
        jnz 1b
        stop

# 3 + 3 instructions.
function count_repeat
        wrmsr
        mov $100, %ecx
        mov $words, %edi
        rep stosl
        stop

# 2 + 3 instructions, and the 4 of the fault's handler: the refused WRMSR does not retire.
function count_fault
        wrmsr
        mov $0x38e, %ecx
        nop
        wrmsr
        stop

# 3 + 3 instructions, of which one reaches a device, and so is run twice by QEMU.
function count_device
        wrmsr
        nop
        mov 0xfee00020, %ebx
        nop
        stop

# EBX says how many instructions have retired.
function sled
        wrmsr
        .rept 1000
        inc %ebx
        .endr
        stop

# Instruction N reads words[N - 1], and adds its 1 to EBX.
function loads
        wrmsr
        .set at, 0
        .rept 200
        add words + at, %ebx
        .set at, at + 4
        .endr
        stop

# Sleeps after one instruction, with only a PMI to wake it.
function nap
        wrmsr
        nop
        hlt
        stop

# Each of 100 loads misses every cache. The code, and the line that `stop` reads, stay cached.
function evict
        wrmsr
        mov $100, %ebx
        mov $words, %esi
1:      nop
        clflush 64(%esi)
        mov 64(%esi), %eax
        dec %ebx
        jnz 1b
        stop

function call_leaf
        wrmsr
        call leaf
        .globl after_call, leaf
after_call:
        stop
leaf:   ret

# The planted race: it takes the buffer away 100 instructions after an overflow, without waiting
# for that overflow's PMI.
function close_session
        wrmsr
        .rept 98
        nop
        .endr
        xor %eax, %eax
        wrmsr
        movl $0, buffer
        .rept 400
        nop
        .endr
        popa
        ret

        .globl fault_entry, pmi_entry
fault_entry:
        incl faults
        lea 4(%esp), %esp
        addl $2, (%esp)
        iret

pmi_entry:
        pusha
        push %ebx
        call on_pmi
        pop %ebx
        popa
        iret

        .data
gdt:    .quad 0, 0x00cf9a000000ffff, 0x00cf92000000ffff, 0x00cf92000000ffff
gdt_pointer:
        .word 31
        .long gdt

        .bss
        .space 8192
stack_top:
        .section .note.GNU-stack, "", @progbits
