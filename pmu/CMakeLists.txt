find_library(PMUSIM_PFM_LIBRARY pfm REQUIRED)

pmusim_library(pmusim_driver pmu/core pmu/x86 pmu/x86/backends pmu/x86/records pmu/power4)
target_link_libraries(pmusim_driver PUBLIC pmusim_arch PRIVATE ${PMUSIM_PFM_LIBRARY})
