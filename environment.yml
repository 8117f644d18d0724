# The toolchain and libraries, from conda-forge. ./dev installs them into .dev/toolchain.
# Clang builds dimscope in half the time that GCC takes, and brings libFuzzer. On Linux it uses GCC's standard library.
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
  - libvulkan-headers
  - mimalloc
  - miniz
  - ninja
  - nlohmann_json
  - openblas
  - python=3.11
  - rapidcheck
  - uv
  # A line with a selector is for those systems alone. {platform} is conda's name for this one, such as linux-aarch64.
  - libgcc-devel_{platform}=15  # [linux]
  - libgl-devel  # [linux]
  - libstdcxx-devel_{platform}=15  # [linux]
  - mold  # [linux]
  - sysroot_{platform}=2.28  # [linux]
