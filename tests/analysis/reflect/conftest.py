from helpers.templates import glsl  # noqa: F401  # It takes flags, unlike that of the folder above.
