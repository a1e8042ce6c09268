"""Tables of numbers by wavelength: a camera's response, a light's spectrum, a list of bands."""

from typing import NamedTuple

import numpy as np


class Curves(NamedTuple):
    """Spectra that are zero outside their measured range.

    Attributes:
        wavelengths: (samples,), in nm, ascending.
        values: (curves, samples).
        name: where they came from, for messages.
    """

    wavelengths: np.ndarray
    values: np.ndarray
    name: str

    def at(self, wavelengths: np.ndarray) -> np.ndarray:
        """Interpolate to (curves, bands)."""
        return np.array([np.interp(wavelengths, self.wavelengths, v, left=0, right=0) for v in self.values])
