"""A stand-in for the little of cupyx that the examples use."""
