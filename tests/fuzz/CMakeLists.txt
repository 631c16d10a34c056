# tests/fuzz/run configures this with clang, and with the whole tree instrumented.
pkg_check_modules(Zstd REQUIRED IMPORTED_TARGET libzstd)

add_executable(pmusim_fuzz)
pmusim_sources(pmusim_fuzz PRIVATE tests/fuzz)
set_target_properties(pmusim_fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_link_libraries(pmusim_fuzz PRIVATE pmusim_stepper pmusim_cpus pmusim_qemu_program PkgConfig::Zstd)
target_link_options(pmusim_fuzz PRIVATE -fsanitize=fuzzer)
