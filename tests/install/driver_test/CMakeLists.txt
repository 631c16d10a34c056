cmake_minimum_required(VERSION 3.25)
project(driver_test LANGUAGES CXX)

find_package(pmusim 1 REQUIRED)
find_package(GTest REQUIRED)

add_executable(sampler_test sampler_test.cpp)
target_link_libraries(sampler_test PRIVATE pmusim::pmusim GTest::gtest_main)

enable_testing()
add_test(NAME sampler_test COMMAND sampler_test --gtest_shuffle --gtest_brief=1)
