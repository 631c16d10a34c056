pmusim_tests(runner LINK pmusim_test_scenarios NEEDS pmusim_cli)

foreach(engine skip step)
  add_test(NAME Library.PassesStrictlyOnEngine.${engine}
           COMMAND pmusim_cli run "${PROJECT_SOURCE_DIR}/scenarios/library" --strict --engine ${engine})
  set_tests_properties(Library.PassesStrictlyOnEngine.${engine} PROPERTIES LABELS runner)
endforeach()
