"""Running a shader on the CPU, with its invocations side by side in NumPy arrays."""
