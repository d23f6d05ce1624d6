"""The names that people know generators by, which Khronos' registry does not give."""

_SHORT_NAMES = {
    "Khronos Glslang Reference Front End": "glslang",
    "Google spiregg": "DXC",
    "Khronos Slang Compiler": "Slang",
    "Google Shaderc over Glslang": "Shaderc",
    "Google rspirv": "rspirv",
    "Khronos LLVM/SPIR-V Translator": "llvm-spirv",
    "Khronos SPIR-V Tools Assembler": "spirv-as",
    "Khronos SPIR-V Tools Linker": "spirv-link",
    "X-LEGEND Mesa-IR/SPIR-V Translator": "Mesa-IR translator",
    "Wine VKD3D Shader Compiler": "vkd3d",
    "Google Clspv": "clspv",
    "LLVM MLIR SPIR-V Serializer": "MLIR",
    "LLVM LLVM SPIR-V Backend": "LLVM backend",
    "Google Tint Compiler": "Tint",
    "Google ANGLE Shader Compiler": "ANGLE",
    "Google Skia SkSL": "SkSL",
    "Xenia Xenia Emulator Microcode Translator": "Xenia",
    "Embark Studios Rust GPU Compiler Backend": "Rust GPU",
    "gfx-rs community Naga": "Naga",
    "Taichi Graphics Taichi": "Taichi",
    "Zig Software Foundation Zig Compiler": "Zig",
}


def short_name(generator: str) -> str:
    """Such as "DXC" for "Google spiregg". Any other text stays as it is."""
    return _SHORT_NAMES.get(generator, generator)
