cmake_minimum_required(VERSION 3.25)
project(profiler LANGUAGES CXX)

find_package(pmusim 1.1 REQUIRED)

add_executable(profile profile.cpp)
target_link_libraries(profile PRIVATE pmusim::driver)

enable_testing()
add_test(NAME profile COMMAND profile)
