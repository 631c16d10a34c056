pmusim_tests(cpus LINK pmusim_test_scenarios NEEDS pmusim_cli)
