"""What modules require of a Vulkan device, and whether a profile of one offers it."""
