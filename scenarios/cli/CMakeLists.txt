find_package(Boost CONFIG REQUIRED COMPONENTS program_options)

add_executable(pmusim_cli)
pmusim_sources(pmusim_cli PRIVATE scenarios/cli)
set_target_properties(pmusim_cli PROPERTIES OUTPUT_NAME pmusim
                                            RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_compile_definitions(pmusim_cli PRIVATE PMUSIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(pmusim_cli PRIVATE pmusim_runner Boost::program_options
                                         nlohmann_json::nlohmann_json)

# Each folder below adds its commands with this, and names the libraries that they need.
function(pmusim_commands folder)
  pmusim_sources(pmusim_cli PRIVATE ${folder})
  target_link_libraries(pmusim_cli PRIVATE ${ARGN})
endfunction()
pmusim_add_subdirectories()
