cmake_minimum_required(VERSION 3.25)
project(fetch_content LANGUAGES C CXX)

set(PMUSIM_URL "" CACHE STRING "Where pmusim's git repository is")
include(FetchContent)
FetchContent_Declare(pmusim GIT_REPOSITORY "${PMUSIM_URL}" GIT_TAG main)
FetchContent_MakeAvailable(pmusim)

add_executable(sweep ../c_driver/sweep.c ../c_driver/driver.c)
target_link_libraries(sweep PRIVATE pmusim::pmusim)

enable_testing()
add_test(NAME sweep COMMAND sweep)
