# What a bundle needs on Linux.

# The second is where the libraries lie inside a wheel, which is where auditwheel looks for them.
set(search_path $ORIGIN/../lib/dimscope $ORIGIN/../data/lib/dimscope)

# No program names these: we open OpenBLAS at run time, GLFW the X11 extensions, and the SDL2 that ImGui links, SDL3.
set(opened libopenblas.so.0 libSDL3.so.0 libXcursor.so.1 libXi.so.6 libXinerama.so.1 libXrandr.so.2 libXrender.so.1)

# C++23 and float16 call on newer symbols of libstdc++ and libgcc_s than a manylinux wheel may ask for.
if(NOT DIMSCOPE_SANITIZE)
  foreach(program ${programs})
    target_link_libraries(${program} PRIVATE -static-libstdc++ gcc)
    target_link_options(${program} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/linux.map)
  endforeach()
endif()
