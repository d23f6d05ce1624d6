"""GLSL, HLSL and Slang to SPIR-V, by outside compilers."""
