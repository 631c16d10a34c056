cmake_minimum_required(VERSION 3.25)
project(regression LANGUAGES C)

find_package(pmusim 1 REQUIRED)

enable_testing()
pmusim_add_scenarios(pmu scenarios)
pmusim_add_scenarios(nehalem scenarios OPTIONS --set cpu=nehalem LABELS older)
pmusim_add_scenarios(power4 "${pmusim_SCENARIO_DIR}/power4")
