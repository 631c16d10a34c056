# CPU files and vendors' event lists. The shared library links this too, so it has no more of the
# runner than its JSON.
pmusim_library(pmusim_cpus scenarios/cpus)
target_link_libraries(pmusim_cpus PUBLIC pmusim_model pmusim_driver pmusim_json
                      PRIVATE nlohmann_json::nlohmann_json)

target_link_libraries(pmusim_api PRIVATE pmusim_cpus)
target_compile_definitions(pmusim_api PRIVATE PMUSIM_CPU_FILES)
