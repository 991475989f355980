lanewise_add_test(foreign_cpuinfo lanewise_isa_definitions)
if("cpuinfo" IN_LIST lanewise_linked_packages)
  target_compile_definitions(lanewise_foreign_cpuinfo_test PRIVATE LW_WITH_CPUINFO)
endif()
