# These see only the installed headers, and the class that gives each test a kernel of its own.
pmusim_tests(api LINK pmusim::systemc)
target_sources(api_tests PRIVATE "${PROJECT_SOURCE_DIR}/model/device/board/simulation_context.cpp")
pmusim_expose(api_tests PRIVATE model/device)
