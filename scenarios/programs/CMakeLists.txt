pkg_check_modules(Zstd REQUIRED IMPORTED_TARGET libzstd)

# The core that real code runs on. A plugin inside QEMU links it too, so it needs only the model.
pmusim_library(pmusim_program_core scenarios/programs/core)
target_link_libraries(pmusim_program_core PUBLIC pmusim_model)

pmusim_library(pmusim_programs scenarios/programs scenarios/programs/pipeline
               scenarios/programs/output)
target_link_libraries(pmusim_programs PUBLIC pmusim_program_core pmusim_driver
                                      PRIVATE PkgConfig::Zstd)
