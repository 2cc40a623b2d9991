"""The TensorFlow backend: the processor and CUDA."""
