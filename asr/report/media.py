"""Pictures and sound as data URIs."""

import base64
import io
import struct
import zlib

import numpy as np
import soundfile

from asr.arrays import Array

Palette = tuple[str, ...]
"""Evenly spaced colours, from low values to high."""

GLOW: Palette = ("0b0b2b", "4a1a72", "b03779", "f6845a", "fdf3c0")
BLUES: Palette = ("f7fafd", "a9cbe8", "4b8fcb", "12407a")
SIGNED: Palette = ("a8352a", "e9a58c", "fafafa", "8fbbe0", "12407a")

_LEVELS = 47  # odd, so that zero has its own colour in SIGNED; few, so that pictures compress
_MISSING = (200, 200, 200)
_MOST_PIXELS = 600  # on a side


def image_uri(values: Array, low: float, high: float, palette: Palette) -> str:
    """A PNG of (rows, columns) with row 0 at the top. NaN is grey."""
    values = np.asarray(
        values[tuple(slice(None, None, -(-size // _MOST_PIXELS)) for size in values.shape)], float
    )
    levels = np.rint(np.clip((values - low) / (high - low or 1), 0, 1) * (_LEVELS - 1))
    stops = np.array([list(bytes.fromhex(colour)) for colour in palette])
    steps = np.linspace(0, len(stops) - 1, _LEVELS)
    colours = np.column_stack([np.interp(steps, np.arange(len(stops)), channel) for channel in stops.T])
    return _uri("image/png", _png(np.nan_to_num(levels, nan=_LEVELS), np.vstack([colours, _MISSING])))


def audio_uri(samples: Array, rate: int) -> str:
    """FLAC: every current browser plays it, and it encodes many times faster than MP3 or Vorbis."""
    file = io.BytesIO()
    soundfile.write(file, samples, rate, format="FLAC", subtype="PCM_16")
    return _uri("audio/flac", file.getvalue())


def spectrogram_uri(samples: Array, rate: int) -> str:
    """The top 60 dB of the pre-emphasised signal, in 16 ms windows 10 ms apart."""
    length = round(0.016 * rate)
    padded = np.pad(samples, length // 2 + 1)
    frames = np.lib.stride_tricks.sliding_window_view(padded[1:] - 0.97 * padded[:-1], length)[:: rate // 100]
    decibels = 20 * np.log10(np.abs(np.fft.rfft(frames * np.hanning(length))) + 1e-6)
    top = max(float(decibels.max()), -60.0)
    return image_uri(decibels.T[::-1], top - 60, top, GLOW)


def _png(pixels: Array, colours: Array) -> bytes:
    """Indices (rows, columns) into RGB colours (N, 3). Pillow takes longer to load than a page to draw."""
    rows = np.pad(pixels.astype(np.uint8), ((0, 0), (1, 0)))  # each begins with its filter: 0, none
    chunks = (
        b"IHDR" + struct.pack(">2I5B", *pixels.shape[::-1], 8, 3, 0, 0, 0),  # 8 bits, indexed colour
        b"PLTE" + colours.astype(np.uint8).tobytes(),
        b"IDAT" + zlib.compress(rows.tobytes(), 1),
        b"IEND",
    )
    framed = (
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def _uri(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"
