# The toolchain and libraries, from conda-forge. ./dev installs them into .dev/toolchain.
# Clang builds dimscope in half the time that GCC takes, and brings libFuzzer; it uses GCC's standard library.
name: dimscope
channels:
  - conda-forge
dependencies:
  - ccache
  - clang-tools=22
  - clangxx=22
  - cli11
  - cmake>=3.29
  - compiler-rt=22
  - doctest
  - flatbuffers
  - fmt>=11.1
  - font-ttf-dejavu-sans-mono
  - font-ttf-source-code-pro
  - font-ttf-ubuntu
  - glfw
  - imgui=1.92.3  # The one that implot is built against.
  - implot=0.17
  - libgcc-devel_linux-64=15
  - libgl-devel
  - libstdcxx-devel_linux-64=15
  - libvulkan-headers
  - mimalloc
  - miniz
  - mold
  - ninja
  - nlohmann_json
  - openblas
  - python=3.11
  - rapidcheck
  - sysroot_linux-64=2.34
  - uv
