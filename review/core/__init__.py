"""What every part of `review` stands on: streams, options, and what kernels share."""
