# What `cmake --install` and CPack deliver. No installed file names the prefix, so the tree can be moved.

include(CMakePackageConfigHelpers)

install(TARGETS lanewise lanewise_xnnpack_compat EXPORT lanewise-targets)
install(DIRECTORY include/ TYPE INCLUDE)

if(APPLE)
  set(origin @loader_path)
else()
  set(origin $ORIGIN)
endif()
set_property(TARGET lanewise APPEND PROPERTY INSTALL_RPATH ${origin}) # For dependencies that were built with it.
if(TARGET lanewise_cli)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET lanewise_cli APPEND PROPERTY INSTALL_RPATH ${origin}/${bin_to_lib})
  install(TARGETS lanewise_cli)
endif()

# A static library leaves its dependencies to the program that links it. Beside a shared one, a program needs only
# pthreadpool, to create the pools that it passes.
set(consumer_packages ${lanewise_linked_packages})
set(system_flags -lm)
if(lanewise_linked_packages)
  list(APPEND system_flags -pthread)
endif()
if(BUILD_SHARED_LIBS)
  list(REMOVE_ITEM consumer_packages cpuinfo)
  set(system_flags "")
endif()
list(TRANSFORM consumer_packages PREPEND -l OUTPUT_VARIABLE dependency_flags)
string(JOIN " " dependency_flags ${dependency_flags} ${system_flags})

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/lanewise)
set(staging ${PROJECT_BINARY_DIR}/package)
configure_package_config_file(cmake/lanewise-config.cmake.in ${staging}/lanewise-config.cmake
                              INSTALL_DESTINATION ${package_dir} NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(${staging}/lanewise-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT lanewise-targets NAMESPACE lanewise:: DESTINATION ${package_dir})
install(FILES ${staging}/lanewise-config.cmake ${staging}/lanewise-config-version.cmake DESTINATION ${package_dir})
install(DIRECTORY cmake/modules DESTINATION ${package_dir})

file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(package lanewise lanewise-xnnpack-compat)
  configure_file(cmake/${package}.pc.in ${staging}/${package}.pc @ONLY)
  install(FILES ${staging}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_CONTACT "The Lanewise project")
  set(CPACK_PACKAGE_VENDOR Lanewise)
  set(CPACK_PACKAGE_FILE_NAME lanewise-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Vectorised elementwise, quantization, softmax and norm operators, with a C API.")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  list(TRANSFORM consumer_packages REPLACE "(.+)" "lib\\1-dev" OUTPUT_VARIABLE development_packages)
  list(JOIN development_packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
  include(CPack)
endif()
