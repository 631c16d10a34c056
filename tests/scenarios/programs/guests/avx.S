// 1 + 3 instructions, on a CPU with AVX2.
#include "macros.inc"
_start:
        vpaddd  %ymm0, %ymm1, %ymm2
        exit
