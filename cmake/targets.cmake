# How the folders of this tree become targets. Folders are given from the top of the tree.
option(PMUSIM_UNITY "Compile each folder as one unit, which is several times faster" ON)

# Lets `target` and those who link it write #include "<folder>/...", and shows them no other folder
# of the tree: the link graph then decides who may include whom.
function(pmusim_expose target scope folder)
  set(root "${PROJECT_BINARY_DIR}/include/${target}")
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY "${root}/${parent}")
  if(NOT EXISTS "${root}/${folder}")
    file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${root}/${folder}" SYMBOLIC)
  endif()
  target_include_directories(${target} ${scope} "$<BUILD_INTERFACE:${root}>")
endfunction()

# Adds the sources of some folders to `target`, and exposes their headers.
function(pmusim_sources target scope)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${PMUSIM_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(folder IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cpp")
    string(REPLACE / _ unit ${folder})
    set_source_files_properties(${sources} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${unit})
    target_sources(${target} PRIVATE ${sources})
    pmusim_expose(${target} ${scope} ${folder})
  endforeach()
endfunction()

# A private static library of the sources in some folders.
function(pmusim_library target)
  add_library(${target} STATIC)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
  pmusim_sources(${target} PUBLIC ${ARGN})
endfunction()

# Adds each folder below the current one that has a CMakeLists.txt.
function(pmusim_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory("${folder}")
  endforeach()
endfunction()
