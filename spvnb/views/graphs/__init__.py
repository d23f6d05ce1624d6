"""A module's graphs as models for `spvnb.views.graph`. Each says what it left out."""
