"""Assembly text to a binary, as spirv-as reads it."""
