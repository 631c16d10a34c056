pmusim_tests(device LINK pmusim_model pmusim_driver)
