pmusim_library(pmusim_runner scenarios/runner scenarios/runner/json scenarios/runner/compile
               scenarios/runner/report)
target_link_libraries(pmusim_runner PUBLIC pmusim_programs PRIVATE nlohmann_json::nlohmann_json)
