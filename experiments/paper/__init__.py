"""The tables and figures of Czaja, Emidih, Kolstoe and Spencer (arXiv:2404.10030)."""
