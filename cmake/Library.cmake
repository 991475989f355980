# lanewise::lanewise. Sources are found by pattern, here and in BUILD.bazel, so there are no lists to keep in step.

# The files in a folder called kernels are compiled once for each ISA, and all others once, for the baseline CPU.
file(GLOB_RECURSE all_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.cc)
function(lanewise_sources_matching result mode pattern)
  list(FILTER all_sources ${mode} REGEX ${pattern})
  set(${result} ${all_sources} PARENT_SCOPE)
endfunction()

lanewise_sources_matching(baseline_sources EXCLUDE /kernels/)
add_library(lanewise include/lanewise.h ${baseline_sources})
add_library(lanewise::lanewise ALIAS lanewise)
lanewise_use_library_options(lanewise)
target_include_directories(lanewise PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# Only these files learn of the packages, and none of whether the library is shared. So builds that differ in no more
# than that compile all other files alike, and a compiler cache serves them all.
set(sources_using_packages src/core/runtime/cpu.cc src/core/runtime/threads.cc)
set_target_properties(lanewise PROPERTIES DEFINE_SYMBOL "")
foreach(package IN LISTS lanewise_linked_packages)
  string(TOUPPER LW_WITH_${package} definition)
  set_property(SOURCE ${sources_using_packages} APPEND PROPERTY COMPILE_DEFINITIONS ${definition})
  target_link_libraries(lanewise PRIVATE lanewise::${package})
endforeach()
if(LANEWISE_PREFER_NEONV7)
  set_property(SOURCE src/core/runtime/isa.cc PROPERTY COMPILE_DEFINITIONS LW_PREFER_NEONV7)
endif()
if(UNIX)
  target_link_libraries(lanewise PRIVATE m)
endif()
set_target_properties(lanewise PROPERTIES
  LINKER_LANGUAGE CXX VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

lanewise_sources_matching(kernel_sources INCLUDE "/kernels/[^/]+$")
lanewise_add_isa_sources(lanewise ISAS ${LANEWISE_FULL_ISAS} SOURCES ${kernel_sources})
foreach(isa IN LISTS LANEWISE_EXTENSION_ISAS)
  lanewise_sources_matching(override_sources INCLUDE /kernels/${isa}/)
  lanewise_add_isa_sources(lanewise ISAS ${isa} SOURCES ${override_sources})
endforeach()

# Hidden visibility does not cover instances of the standard library's templates, so the linker has the last word.
if(APPLE)
  target_link_options(lanewise PRIVATE LINKER:-dead_strip LINKER:-exported_symbol,_lw_*)
else()
  target_link_options(lanewise PRIVATE
    LINKER:--gc-sections,--as-needed LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
endif()

# lanewise::xnnpack_compat: <xnnpack.h>, for code written against XNNPACK.
add_library(lanewise_xnnpack_compat INTERFACE)
add_library(lanewise::xnnpack_compat ALIAS lanewise_xnnpack_compat)
set_target_properties(lanewise_xnnpack_compat PROPERTIES EXPORT_NAME xnnpack_compat)
target_include_directories(lanewise_xnnpack_compat INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/lanewise/compat>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/lanewise/compat>)
target_link_libraries(lanewise_xnnpack_compat INTERFACE lanewise)
if(LANEWISE_WITH_PTHREADPOOL)
  target_link_libraries(lanewise_xnnpack_compat INTERFACE lanewise::pthreadpool)
endif()
