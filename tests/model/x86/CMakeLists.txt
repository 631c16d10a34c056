pmusim_tests(x86 LINK pmusim_model)
pmusim_expose(x86_tests PRIVATE tests/model/x86)
set_target_properties(x86_tests PROPERTIES UNITY_BUILD ${PMUSIM_UNITY})
