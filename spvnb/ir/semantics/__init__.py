"""What each pure operation computes. Constant folding and execution both ask here."""
