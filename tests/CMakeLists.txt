find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
include(GoogleTest)

set(PMUSIM_DATA_DIR "" CACHE PATH "Reference data that is not in this tree; its tests skip without it")

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp model/*.cpp pmu/*.cpp scenarios/*.cpp cli/*.cpp)
add_executable(pmusim_tests ${sources})
pmusim_expose(pmusim_tests PRIVATE tests/support)
# Tests spend their time in the product, so optimising them would only slow the build.
target_compile_options(pmusim_tests PRIVATE -O0)
target_link_libraries(pmusim_tests PRIVATE pmusim::systemc pmusim_runner GTest::gmock GTest::gtest_main)
target_link_libraries(pmusim_tests PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(pmusim_tests PRIVATE PMUSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                PMUSIM_COMMAND_DIR="$<TARGET_FILE_DIR:pmusim_cli>"
                                                PMUSIM_DATA_DIR="${PMUSIM_DATA_DIR}")
add_dependencies(pmusim_tests pmusim_cli)
gtest_discover_tests(pmusim_tests DISCOVERY_MODE PRE_TEST)

foreach(engine skip step)
  add_test(NAME Library.PassesStrictlyOnEngine.${engine}
           COMMAND pmusim_cli run "${PROJECT_SOURCE_DIR}/scenarios/library" --strict --engine ${engine})
endforeach()

if(PMUSIM_INSTALL)
  add_subdirectory(install)
endif()
if(PMUSIM_BUILD_CLI)
  add_subdirectory(programs)
endif()
