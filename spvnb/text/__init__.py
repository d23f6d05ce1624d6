"""Modules to assembly text and back, as spirv-dis writes it and spirv-as reads it."""
