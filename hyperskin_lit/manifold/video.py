"""Frames from a video file, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from hyperskin_lit.errors import FileError
from hyperskin_lit.manifold.frames import Frames, spread
from hyperskin_lit.manifold.pictures import reading_shape

ENOUGH_KEYS = 8


class Video(Frames):
    """A file's first video stream, as a player shows it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.times: list[float | None] = []
        self.scaler = VideoReformatter()
        with self._opened() as (file, stream):
            self.pixel_aspect = float(stream.sample_aspect_ratio or 1)
            keys = [packet.is_keyframe for packet in file.demux(stream) if packet.size]
        self.count, self.keys = len(keys), sum(keys)

    def __iter__(self) -> Iterator[np.ndarray]:
        self.times = []
        with self._opened() as (file, stream):
            for frame in file.decode(stream):
                self.times.append(frame.time)
                yield self._picture(frame)

    def sample(self) -> list[np.ndarray]:
        """Decode some key frames, which need no others, or if there are too few, the whole video."""
        with self._opened() as (file, stream):
            if self.keys >= ENOUGH_KEYS:
                keys = (packet for packet in file.demux(stream) if packet.is_keyframe)
                chosen = set(spread(self.keys))
                packets = [*(packet for index, packet in enumerate(keys) if index in chosen), None]
                pictures = [self._picture(frame) for packet in packets for frame in stream.decode(packet)]
            else:
                frames, chosen = file.decode(stream), set(spread(self.count))
                pictures = [self._picture(frame) for index, frame in enumerate(frames) if index in chosen]
        if not pictures:
            raise FileError(f"{self.path} has no frames that can be decoded. Copy or save it again.")
        return pictures

    def name(self, index: int) -> str:
        start, time = self.times[0], self.times[index]
        if start is None or time is None:
            return ""
        minutes, seconds = divmod(round(time - start, 2), 60)
        return f"{minutes:.0f}:{seconds:05.2f}"

    def _picture(self, frame: av.VideoFrame) -> np.ndarray:
        height, width = reading_shape(frame.height, frame.width * self.pixel_aspect)
        small = self.scaler.reformat(frame, width, height, "rgb24", interpolation="AREA")
        return np.rot90(small.to_ndarray(), round(frame.rotation / 90))

    @contextmanager
    def _opened(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        """Open the file and its stream. A playlist may name only local files."""
        options = {"protocol_whitelist": "file"}
        try:
            with av.open(self.path.absolute(), container_options=options) as file:
                if not file.streams.video:
                    raise FileError(
                        f"{self.path} has no video in it. Give a video, a folder or an .npy stack."
                    )
                stream = file.streams.video[0]
                stream.cctx.thread_type = "AUTO"
                yield file, stream
        except av.FFmpegError as error:
            raise FileError(
                f"{self.path} cannot be read as a video ({error.strerror}). If it is one, copy or save it "
                "again. For images or cubes, give their folder."
            ) from error
