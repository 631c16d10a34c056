find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp model/*.cpp pmu/*.cpp scenarios/*.cpp cli/*.cpp)
if(sources)
add_executable(pmusim_tests ${sources})
pmusim_expose(pmusim_tests PRIVATE tests/support)
# Tests spend their time in the product, so optimising them would only slow the build.
target_compile_options(pmusim_tests PRIVATE -O0)
target_link_libraries(pmusim_tests PRIVATE pmusim::systemc pmusim_trace pmusim_pmu GTest::gmock GTest::gtest_main)
gtest_discover_tests(pmusim_tests DISCOVERY_MODE PRE_TEST)
endif()
