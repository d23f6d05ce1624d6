"""Live explorers made of plain ipywidgets, which compose the static views."""
