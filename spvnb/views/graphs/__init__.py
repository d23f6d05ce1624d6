"""A module's graphs as models for `engine` to draw. Each says what it left out."""
