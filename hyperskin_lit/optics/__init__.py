"""Light, cameras, colour and the optics of skin."""
