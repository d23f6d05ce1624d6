# The outside programs that spvnb can use. `python3 scripts/run.py tools` installs them in .tools.
name: spvnb-tools
channels:
  - conda-forge
  - nodefaults
dependencies:
  - glslang
  - graphviz
  - libvulkan-headers=1.4.341.0
  - shaderc
  - spirv-headers=1.4.350.0
  - spirv-tools=2026.2
