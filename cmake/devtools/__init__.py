"""What ./dev and the package build run. Needs nothing but the standard library."""
