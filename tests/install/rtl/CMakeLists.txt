cmake_minimum_required(VERSION 3.25)
project(rtl LANGUAGES CXX)

find_package(pmusim 1.1 REQUIRED)
find_package(verilator REQUIRED)

add_executable(bench main.cpp)
verilate(bench SOURCES "${pmusim_DPI_PACKAGE}" counter.sv bench.sv PREFIX Vbench TOP_MODULE bench)
target_link_libraries(bench PRIVATE pmusim::pmusim)

enable_testing()
add_test(NAME TheCounterAgrees COMMAND bench)
add_test(NAME ThePlantedBugIsCaught COMMAND bench +stale_edge)
set_tests_properties(ThePlantedBugIsCaught PROPERTIES PASS_REGULAR_EXPRESSION "but pmusim has")
