pkg_check_modules(LibEdit REQUIRED IMPORTED_TARGET libedit)

pmusim_library(pmusim_stepper scenarios/stepper)
target_link_libraries(pmusim_stepper PUBLIC pmusim_runner PRIVATE PkgConfig::LibEdit)
