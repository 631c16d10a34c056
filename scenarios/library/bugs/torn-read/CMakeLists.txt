cmake_minimum_required(VERSION 3.25)
project(torn_read LANGUAGES C)

if(NOT TARGET pmusim::interleave)
  find_package(pmusim 1.1 REQUIRED)
endif()

# Only the driver is interrupted at its memory accesses, and its source needs no change for that.
add_library(counter STATIC counter.c)
target_link_libraries(counter PRIVATE pmusim::interleave)

add_executable(prove prove.c)
target_link_libraries(prove PRIVATE counter pmusim::pmusim)

enable_testing()
add_test(NAME TornRead.IsFoundAndItsFixIsProved COMMAND prove)
