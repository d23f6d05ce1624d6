"""What users hold and call. It checks their arguments and forwards to the layers below."""
