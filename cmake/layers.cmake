# What every target shares: warnings, sanitizers, the precompiled header and globbed sources.

add_library(dimscope_settings INTERFACE)
target_include_directories(dimscope_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(dimscope_settings SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(dimscope_settings INTERFACE fmt::fmt Threads::Threads)
# Designated initialisers leave fields out on purpose.
target_compile_options(dimscope_settings INTERFACE -Wall -Wextra -Wno-missing-field-initializers -Wno-missing-braces)
# Loops marked `omp simd` vectorise, selects included. No code reads the floating-point exception flags.
target_compile_options(dimscope_settings INTERFACE -fopenmp-simd -fno-trapping-math -Wno-pass-failed)
if(DIMSCOPE_SANITIZE)
  set(sanitize -fsanitize=${DIMSCOPE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -O1 -g1)
  target_compile_options(dimscope_settings INTERFACE ${sanitize})
  target_link_options(dimscope_settings INTERFACE ${sanitize})
endif()

# One precompiled header serves every target. Sources still include what they use.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/empty.cpp CONTENT "")
add_library(dimscope_precompiled OBJECT ${PROJECT_BINARY_DIR}/generated/empty.cpp)
target_link_libraries(dimscope_precompiled PRIVATE dimscope_settings)
target_precompile_headers(
  dimscope_precompiled PRIVATE
  <algorithm> <array> <atomic> <chrono> <cmath> <complex> <filesystem> <functional> <map> <memory> <mutex> <numeric>
  <optional> <ranges> <set> <span> <string> <thread> <unordered_map> <unordered_set> <variant> <vector>
  <fmt/format.h> <fmt/ranges.h>)

# Gives TARGET the shared settings and every .cpp file below FOLDERS.
function(dimscope_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS")
  list(TRANSFORM arg_FOLDERS APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  if(patterns)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  endif()
  target_sources(${target} PRIVATE ${sources} ${PROJECT_BINARY_DIR}/generated/empty.cpp)
  target_link_libraries(${target} PRIVATE dimscope_settings)
  target_precompile_headers(${target} REUSE_FROM dimscope_precompiled)
endfunction()

# A static library that links only the layers and libraries that it USES.
function(dimscope_layer target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;USES")
  add_library(${target} STATIC)
  dimscope_sources(${target} FOLDERS ${arg_FOLDERS})
  target_link_libraries(${target} PUBLIC ${arg_USES})
endfunction()
