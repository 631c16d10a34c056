pkg_check_modules(Zstd REQUIRED IMPORTED_TARGET libzstd)

pmusim_library(pmusim_programs scenarios/programs)
target_link_libraries(pmusim_programs PUBLIC pmusim_model pmusim_driver PRIVATE PkgConfig::Zstd)
