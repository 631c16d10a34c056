pmusim_tests(driver LINK pmusim_test_scenarios)
add_subdirectory(api)
