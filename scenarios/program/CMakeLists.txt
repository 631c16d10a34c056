pkg_check_modules(Zstd REQUIRED IMPORTED_TARGET libzstd)
find_package(zydis 4 CONFIG QUIET)

pmusim_library(pmusim_program scenarios/program)
target_link_libraries(pmusim_program PUBLIC pmusim_trace pmusim_pmu PRIVATE PkgConfig::Zstd)

if(NOT zydis_FOUND)
  message(STATUS "No Zydis (libzydis-dev): pmusim will replay traces, but not run programs")
  target_sources(pmusim_program PRIVATE no_qemu/run_program.cpp)
  return()
endif()

# QEMU loads it. pmusim looks beside itself, as in the build tree, and then in the installed place.
add_library(pmusim_qemu_plugin MODULE plugin/plugin.cpp)
set_target_properties(pmusim_qemu_plugin PROPERTIES PREFIX "" OUTPUT_NAME pmusim-qemu-plugin
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_link_libraries(pmusim_qemu_plugin PRIVATE Zydis::Zydis)
# QEMU has no sanitizer's run-time library.
target_compile_options(pmusim_qemu_plugin PRIVATE -fno-sanitize=all)
target_link_options(pmusim_qemu_plugin PRIVATE -fno-sanitize=all)
if(PMUSIM_INSTALL)
  install(TARGETS pmusim_qemu_plugin LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/pmusim")
endif()
file(RELATIVE_PATH plugin_from_bindir "${CMAKE_INSTALL_FULL_BINDIR}"
     "${CMAKE_INSTALL_FULL_LIBDIR}/pmusim")

file(GLOB front_end CONFIGURE_DEPENDS qemu/*.cpp)
target_sources(pmusim_program PRIVATE ${front_end})
target_link_libraries(pmusim_program PRIVATE Zydis::Zydis)
target_compile_definitions(pmusim_program PRIVATE
                           PMUSIM_PLUGIN="$<TARGET_FILE_NAME:pmusim_qemu_plugin>"
                           PMUSIM_PLUGIN_FROM_BINDIR="${plugin_from_bindir}")
add_dependencies(pmusim_program pmusim_qemu_plugin)
