cmake_minimum_required(VERSION 3.25)
project(c_driver LANGUAGES C)

find_package(pmusim 1 REQUIRED)

add_executable(sweep sweep.c driver.c)
target_link_libraries(sweep PRIVATE pmusim::pmusim)

enable_testing()
add_test(NAME sweep COMMAND sweep)
