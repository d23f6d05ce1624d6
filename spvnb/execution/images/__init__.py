"""Images and samplers, after the chapter on image operations in the Vulkan specification."""
