pmusim_tests(cli LINK pmusim_test_scenarios NEEDS pmusim_cli)
