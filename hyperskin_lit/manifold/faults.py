"""Decide which frames are uninformative.

Splitting the energy histograms in two would cost a clean video its plainest scenes. So a frame is
judged against what is usual in its video, and against the frames that look like it:

- far duller or more dazzled than is usual, it is a suspect, and is cleared only if it has crisp
  edges and belongs to a scene that simply looks like that;
- far duller than a frame of the same view, it is uninformative even if the video has duller scenes.
"""

import numpy as np
from scipy import ndimage

from hyperskin_lit.manifold.comparisons import DIRECTIONS, unit_rows
from hyperskin_lit.manifold.neighbours import Neighbours
from hyperskin_lit.manifold.view import View

BLANK, LITTLE_DETAIL, GLARE = "blank", "little detail", "glare"

COARSE, FINE = slice(2, 4), slice(6, 8)  # The octaves from 1/32 and from 1/8 cycles a pixel.
BLANK_LEVELS = 1.5  # The deviation, in grey levels, of everything coarser than FINE.
SOFT = 0.2  # FINE's amplitude over COARSE's. It is nearer 1 in natural images, however plain.
BRIGHT = 225  # of 255
AMPLE_DETAIL = 0.07  # A frame with this much is sound, however busy the others are,
FLOODED = 0.25  # unless this share of it is bright.
HIGHLIGHTS = 0.03  # This share of bright area is usual in any video.

SOMEWHAT, CLEARLY, FAR = 1.5, 2, 3.3  # How many times worse a frame is than another.
ALIKE = np.sqrt(2 * (1 - 0.7))  # The distance between outlines whose NCC is 0.7.
COMPANY = 2  # How many other suspects it takes to make a scene.
COMPARED = 5  # look-alikes
OUTLINE = 5  # Shapes of up to this many thumbnail pixels.


def find_faults(greys: np.ndarray, energy: np.ndarray, view: View) -> tuple[np.ndarray, np.ndarray]:
    """Return each frame's fault, which is "" for an informative one, and its detail.

    Args:
        greys: thumbnails, (frames, height, width, 1).
        energy: (frames, ring, direction).
    """
    pixels = view.inside(greys)[..., 0]
    detail, glare = _detail(energy, pixels.mean(axis=1)), (pixels > BRIGHT).mean(axis=1)
    rings = energy.sum(axis=2)
    blank = rings[:, : FINE.start].sum(axis=1) < BLANK_LEVELS**2
    faults = np.where(blank, BLANK, "").astype(object)
    if blank.all():
        return faults, detail

    dullness = min(np.quantile(detail[~blank], 0.75), AMPLE_DETAIL) / detail
    dazzle = glare / max(np.median(glare[~blank]), HIGHLIGHTS)
    severity = dullness + (dazzle - 1).clip(min=0)
    doubtful = (severity > SOMEWHAT) & ((detail < AMPLE_DETAIL) | (glare > FLOODED)) & ~blank
    suspect = doubtful & (severity > FAR)

    sharpness = np.sqrt(rings[:, FINE].sum(axis=1) / (rings[:, COARSE].sum(axis=1) + 1e-6))
    crisp = sharpness > min(SOFT, np.quantile(sharpness[~blank], 0.75) / FAR)  # A whole video may be soft.
    best = _best_alike(_outlines(greys, view), doubtful, ~suspect & ~blank, severity)
    cleared = crisp & _in_company(greys, view, suspect) & (severity < CLEARLY * best)
    faulty = (suspect & ~cleared) | (dullness > FAR * best)
    faults[faulty] = np.where(dazzle > SOMEWHAT, GLARE, LITTLE_DETAIL)[faulty]
    return faults, detail


def _detail(energy: np.ndarray, brightness: np.ndarray) -> np.ndarray:
    """Return fine detail's amplitude over the brightness, in the direction that has least.

    Defocus, haze and red-out lower it in every direction, and motion blur in one.
    """
    weakest = energy[:, FINE].sum(axis=1).min(axis=1) * DIRECTIONS
    return np.sqrt(weakest + 1e-6) / (brightness + 1)


def _outlines(greys: np.ndarray, view: View, near_glare: bool = True) -> np.ndarray:
    """Return rows that compare the shapes in frames, and not their lighting."""
    mask = view.mask[..., None]
    edges = ndimage.uniform_filter(greys * mask, OUTLINE, np.float32, axes=(1, 2))
    edges /= ndimage.uniform_filter(mask, OUTLINE, np.float32).clip(min=1e-3)  # The border darkens no mean.
    edges -= greys
    if not near_glare:
        edges[ndimage.maximum_filter(greys > BRIGHT, OUTLINE, axes=(1, 2))] = 0
    return unit_rows(view.inside(edges)[..., 0], centred=True)


def _best_alike(
    outlines: np.ndarray, asking: np.ndarray, among: np.ndarray, severity: np.ndarray
) -> np.ndarray:
    """For each frame of `asking`, the least severity of its look-alikes in `among`; otherwise infinity."""
    best = np.full(len(outlines), np.inf)
    if asking.any() and among.any():
        distances, nearest = Neighbours(outlines[among]).of(outlines[asking], COMPARED)
        best[asking] = severity[among][nearest].min(axis=1, where=distances < ALIKE, initial=np.inf)
    return best


def _in_company(greys: np.ndarray, view: View, suspect: np.ndarray) -> np.ndarray:
    """Say which frames are suspects that look like other suspects, or lie in a run of which most do.

    They must also be alike away from their glare, since a lamp leaves the same spot on any scene.
    """
    company = suspect.copy()
    if suspect.any():
        for near_glare in (True, False):
            rows = _outlines(greys[suspect], view, near_glare)
            distances, _ = Neighbours(rows).of(rows, COMPANY + 1)
            company[suspect] &= (distances < ALIKE).sum(axis=1) > COMPANY
    runs, _ = ndimage.label(suspect)
    return company | (2 * np.bincount(runs, company) > np.bincount(runs))[runs]
