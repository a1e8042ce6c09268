"""The tables of a run's page. Images, and groups of them, are listed with the highest SAM first."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any

from hyperskin_lit.metrics import BAND_METRICS, ImageInfo, ImageScore
from hyperskin_lit.metrics.skin_tone import SkinTone
from hyperskin_lit.reports.packing import css_colour
from hyperskin_lit.reports.rows import Row
from hyperskin_lit.reports.selection import worst_first
from hyperskin_lit.reports.tables import HEADINGS, LABELS, number


def overall_rows(summaries: Mapping[str, Mapping[str, Any]]) -> list[Row]:
    """Return a row for each score that some of the results of `summarise` have, with a column a result."""
    rows = []
    for key, label in HEADINGS.items():
        means = {name: summary.get(key, {}).get("mean") for name, summary in summaries.items()}
        if key in LABELS or any(mean is not None for mean in means.values()):
            rows.append(Row(label, {name: number(mean, key) for name, mean in means.items()}))
    spreads = {name: number(summary["sam"]["std"], "sam") for name, summary in summaries.items()}
    rows.insert(1, Row("Deviation of SAM over images", spreads))
    for key, label in {"undefined_pixels": "Undefined pixels", "images": "Images"}.items():
        rows.append(Row(label, {name: f"{summary[key]:,}" for name, summary in summaries.items()}))
    return rows


class Breakdown:
    """One split's scores by image, person, camera and skin tone. A group's row opens to show its members.

    Args:
        scores: of each image, by model. The first model is the run's own, and the others are its baselines.
        tones: of each person.
        shown: the images that the viewer holds, in its order.
    """

    def __init__(
        self,
        scores: Mapping[str, Sequence[ImageScore]],
        tones: Mapping[str, SkinTone],
        shown: Sequence[ImageInfo],
    ) -> None:
        model, *baselines = scores
        self.own, self.tones = scores[model], tones
        self.baselines = {name: {image.info: image.sam for image in scores[name]} for name in baselines}
        self.links = {info: {"view": f"#image-{place}"} for place, info in enumerate(shown)}

    def by_image(self, images: Sequence[ImageScore] = ()) -> list[Row]:
        """Return a row for each of some images, by default all."""
        ranked = worst_first(images or self.own)
        return [Row(x.info.name, self._cells([x]), self.links.get(x.info, {})) for x in ranked]

    def by_person(self, images: Sequence[ImageScore] = ()) -> list[Row]:
        """Return a row for each person in some images, by default all. It links to their worst one shown."""
        rows = []
        for person, group in _groups(images or self.own, lambda info: info.subject):
            tone, name = self.tones[person], person or "unknown"
            name += "" if tone.angle is None else f" ({tone.name}, {round(tone.angle)}°)"
            colour = css_colour(tone.colour) if tone.colour else None
            parts = self.by_image(group)
            links = next((row.links for row in parts if row.links), {})
            rows.append(self._group_row(name, group, parts)._replace(colour=colour, links=links))
        return rows

    def by_camera(self) -> list[Row]:
        """Return a row for each camera, which opens to show its images."""
        groups = _groups(self.own, lambda info: info.camera or "unknown")
        return [self._group_row(name, group, self.by_image(group)) for name, group in groups]

    def by_tone(self) -> list[Row]:
        """Return a row for each class of skin tone, which opens to show its people."""
        rows = []
        for name, group in _groups(self.own, lambda info: self.tones[info.subject].name):
            people = self.by_person(group)
            count = "1 person" if len(people) == 1 else f"{len(people)} people"
            rows.append(self._group_row(f"{name} ({count})", group, people))
        return rows

    def _group_row(self, name: str, images: Sequence[ImageScore], parts: Sequence[Row]) -> Row:
        return Row(name, {**self._cells(images), "Images": str(len(images))}, parts=parts)

    def _cells(self, images: Sequence[ImageScore]) -> dict[str, str]:
        cells = {LABELS["sam"]: number(_sam(images), "sam")}
        for name, angles in self.baselines.items():
            cells[f"SAM of {name}"] = number(fmean(angles[image.info] for image in images), "sam")
        for key in BAND_METRICS:
            cells[LABELS[key]] = number(fmean(getattr(image, key) for image in images), key)
        return cells


def _groups(
    images: Sequence[ImageScore], name_of: Callable[[ImageInfo], str]
) -> list[tuple[str, list[ImageScore]]]:
    groups = defaultdict(list)
    for image in images:
        groups[name_of(image.info)].append(image)
    return sorted(groups.items(), key=lambda group: (-_sam(group[1]), group[0]))


def _sam(images: Sequence[ImageScore]) -> float:
    return fmean(image.sam for image in images)
