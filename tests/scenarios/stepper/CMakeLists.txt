pmusim_tests(stepper LINK pmusim_test_scenarios NEEDS pmusim_cli)
