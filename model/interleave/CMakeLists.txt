# Code that links this can be interrupted by the explorer before each of its memory accesses.
add_library(pmusim_interleave STATIC hooks.c)
add_library(pmusim::interleave ALIAS pmusim_interleave)
target_link_libraries(pmusim_interleave PUBLIC pmusim_api)
# The flag is not for the linker, which would bring in ThreadSanitizer's own hooks. -g gives lines.
target_compile_options(pmusim_interleave INTERFACE -fsanitize=thread -g
                       $<$<COMPILE_LANG_AND_ID:C,GNU>:-Wno-tsan>
                       $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-tsan>)
set_target_properties(pmusim_interleave PROPERTIES EXPORT_NAME interleave
                                                   POSITION_INDEPENDENT_CODE ON)
