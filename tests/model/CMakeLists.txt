pmusim_add_subdirectories()
