pmusim_tests(power4 LINK pmusim_model)
