cmake_minimum_required(VERSION 3.25)
project(emulator LANGUAGES C)

find_package(pmusim 1.1 REQUIRED)

add_executable(emulator emulator.c)
target_link_libraries(emulator PRIVATE pmusim::pmusim)

enable_testing()
add_test(NAME APebsRecordHasTheEmulatorsRegisters COMMAND emulator)
