"""What every view shares: templates, colours and text tables."""
