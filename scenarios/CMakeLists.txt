pmusim_library(pmusim_trace scenarios/trace)
target_link_libraries(pmusim_trace PUBLIC pmusim_model)

add_subdirectory(api)

# The rest serves the command, and has dependencies that the library does without.
if(NOT PMUSIM_BUILD_CLI)
  return()
endif()
add_subdirectory(program)

pmusim_library(pmusim_runner scenarios/runner)
find_package(nlohmann_json REQUIRED)
target_link_libraries(pmusim_runner PUBLIC pmusim_program PRIVATE nlohmann_json::nlohmann_json)

pmusim_library(pmusim_stepper scenarios/stepper)
pkg_check_modules(LibEdit REQUIRED IMPORTED_TARGET libedit)
target_link_libraries(pmusim_stepper PUBLIC pmusim_runner PRIVATE PkgConfig::LibEdit)

find_package(Boost REQUIRED COMPONENTS program_options)
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(pmusim_cli ${cli_sources})
set_target_properties(pmusim_cli PROPERTIES OUTPUT_NAME pmusim
                                            RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
pmusim_expose(pmusim_cli PRIVATE scenarios/cli)
target_compile_definitions(pmusim_cli PRIVATE PMUSIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(pmusim_cli PRIVATE pmusim_stepper Boost::program_options nlohmann_json::nlohmann_json)
