# Fails the build if a source includes a header of a layer above its own, or a GUI header where there must be none.

function(forbid pattern)
  list(TRANSFORM ARGN APPEND "/*pp")
  list(TRANSFORM ARGN PREPEND ${ROOT}/)
  file(GLOB_RECURSE sources ${ARGN})
  foreach(source ${sources})
    file(STRINGS ${source} includes REGEX "^#include [\"<](${pattern})")
    if(includes)
      message(SEND_ERROR "${source} may not have ${includes}; see docs/architecture.md")
    endif()
  endforeach()
endfunction()

forbid("runtime/" model)
forbid("passes/" model runtime)
forbid("views/" model runtime passes)
forbid("app/|tests/" model runtime passes views)
forbid("imgui|implot|GLFW/" model runtime passes views/layout views/reports views/state app/cli app/options)
