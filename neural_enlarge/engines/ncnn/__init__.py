"""The ncnn backend: the processor and Vulkan."""
