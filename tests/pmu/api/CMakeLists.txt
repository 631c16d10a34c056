pmusim_tests(driver_api LINK pmusim::driver)
