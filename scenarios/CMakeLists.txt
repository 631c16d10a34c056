pmusim_library(pmusim_trace scenarios/trace)
target_link_libraries(pmusim_trace PUBLIC pmusim_model)

add_subdirectory(api)

# The rest serves the command, and has dependencies that the library does without.
if(NOT PMUSIM_BUILD_CLI)
  return()
endif()
add_subdirectory(program)
