# All of this serves the command, and has dependencies that the library does without.
find_package(nlohmann_json REQUIRED)
pmusim_add_subdirectories()
