# Sources that the build generates, all below generated/ in the build folder.

# Compiles each FlatBuffers schema NAME.fbs to "NAME_generated.h".
function(dimscope_flatbuffers target)
  foreach(schema ${ARGN})
    cmake_path(ABSOLUTE_PATH schema)
    cmake_path(GET schema STEM name)
    set(header ${PROJECT_BINARY_DIR}/generated/${name}_generated.h)
    add_custom_command(
      OUTPUT ${header}
      COMMAND flatbuffers::flatc --cpp --cpp-std c++17 --scoped-enums -o ${PROJECT_BINARY_DIR}/generated ${schema}
      DEPENDS ${schema})
    target_sources(${target} PRIVATE ${header})
  endforeach()
  target_link_libraries(${target} PRIVATE flatbuffers::flatbuffers)
endfunction()

# Puts FILE into the binary. Declare it where it is used:
#   namespace dimscope::embedded { std::string_view NAME(); }
# A zero byte follows the contents.
function(dimscope_embed target name file)
  cmake_path(ABSOLUTE_PATH file)
  set(source ${PROJECT_BINARY_DIR}/generated/embedded_${name}.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file} SKIP_PRECOMPILE_HEADERS ON)
  target_sources(${target} PRIVATE ${source})
endfunction()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/version.hpp CONTENT [[
#pragma once
namespace dimscope {
inline constexpr const char* dimscope_version = "@PROJECT_VERSION@";
}
]] @ONLY)
