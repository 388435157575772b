"""How each camera and the whole fleet are doing."""
