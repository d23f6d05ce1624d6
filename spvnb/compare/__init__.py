"""How two corpora differ, module by module."""
