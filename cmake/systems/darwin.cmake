# What a bundle needs on macOS.

set(search_path @loader_path/../lib/dimscope)

# No program names these: we open OpenBLAS at run time, and the SDL2 that ImGui links, SDL3.
set(opened libopenblas.0.dylib libSDL3.0.dylib)
