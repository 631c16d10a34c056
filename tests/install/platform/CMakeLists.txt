cmake_minimum_required(VERSION 3.25)
project(platform LANGUAGES CXX)

find_package(pmusim 1 REQUIRED COMPONENTS systemc)

add_executable(platform platform.cpp)
target_link_libraries(platform PRIVATE pmusim::systemc)

enable_testing()
add_test(NAME platform COMMAND platform)
