"""Arrays as images: input checks, colour, resampling, metrics and results."""
