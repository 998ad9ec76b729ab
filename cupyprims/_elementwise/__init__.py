"""Elementwise functions: the integer intrinsics, `bitwise_count` and float4 arithmetic."""
