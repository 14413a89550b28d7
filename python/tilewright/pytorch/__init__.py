"""The PyTorch adapter: only what must touch PyTorch. The lowerings are in C++."""
