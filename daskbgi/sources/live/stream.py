"""One connection to a live camera, decoded only where a picture is wanted."""

import errno
import re
import ssl
import time
from collections.abc import Callable, Generator
from typing import Any
from urllib.parse import quote

import av

from daskbgi.core.errors import Unreadable, UsageError
from daskbgi.sources.recording import MAX_PIXELS, check_size
from daskbgi.sources.video.demuxer import ANY_TAGS

# Seconds to wait for a camera to answer, and for its next packet before it counts as dropped.
OPEN_SECONDS, READ_SECONDS = 15.0, 10.0
# Seconds of a stream in which to learn what it holds. FFmpeg's own five would delay the start.
PROBE_SECONDS = 0.5

_OPTIONS = {
    # No playlists, which would open other addresses.
    "format_whitelist": "rtsp,rtp,sdp,mpjpeg,mjpeg,mpegts,flv,mov,matroska,h264,hevc",
    "protocol_whitelist": "http,tcp,rtp",
    "analyzeduration": str(round(PROBE_SECONDS * 1e6)),
}
# Over UDP, lost packets smear the picture.
_RTSP = {"rtsp_transport": "tcp", "allowed_media_types": "video"}
_TLS = {"protocol_whitelist": "https,tcp,tls,rtp", "tls_verify": "1"}


def pictures(url: str, due: Callable[[], float]) -> Generator[av.VideoFrame | None, None, None]:
    """Yield each frame as it arrives, or None for one that was not decoded or is damaged.

    ``due`` gives the ``time.monotonic()`` from which the next picture is wanted. Decoding starts
    at the last keyframe before that. Raises Unreadable when the camera fails or hangs up.
    """
    try:
        with _connect(url) as container:
            if not container.streams.video:
                raise Unreadable("it sends no video")
            stream = container.streams.video[0]
            decoder = stream.codec_context
            if not decoder:
                raise Unreadable("its video cannot be decoded")
            check_size(decoder.height, decoder.width)
            decoder.thread_count, decoder.options = 1, {"max_pixels": str(MAX_PIXELS)}
            decoding, last_key = False, 0.0
            for packet in container.demux(stream):
                if packet.is_keyframe:
                    now = time.monotonic()
                    if not decoding:
                        decoder.flush_buffers()
                    decoding, last_key = due() < now + (now - last_key), now
                try:
                    frames = decoder.decode(packet) if decoding and packet.size else []
                    decoding &= not (packet.is_corrupt or any(one.is_corrupt for one in frames))
                except av.FFmpegError:
                    decoding = False
                yield from frames if decoding else [None]
    except (av.FFmpegError, OSError) as error:
        # The error's whole text would repeat the address, with its password.
        reason = "it does not answer" if isinstance(error, av.error.ExitError) else error.strerror
        if error.errno == errno.EIO and re.match(r"\w+s:", url):  # all that FFmpeg says of it
            reason = f"{reason}; if it has a certificate of its own, name that in SSL_CERT_FILE"
        raise Unreadable(reason) from None
    raise Unreadable("it hung up")


def _connect(url: str) -> Any:
    scheme, _, rest = url.partition("://")
    login, at, address = rest.rpartition("@")
    if not re.match(r"[^:/]*(:\d+)?/", login):  # people type passwords as they are
        rest = quote(login, safe="%:") + at + address
    scheme = scheme.lower()
    options = _OPTIONS | (_RTSP if scheme.startswith("rtsp") else {})
    if scheme.endswith("s"):
        trusted = ssl.get_default_verify_paths().cafile
        options |= _TLS | ({"ca_file": trusted} if trusted else {})
    timeout = OPEN_SECONDS, READ_SECONDS
    container = av.open(
        f"{scheme}://{rest}", container_options=options, timeout=timeout, **ANY_TAGS
    )
    if container.duration and container.size > 0:
        container.close()
        raise UsageError("watch is for a live camera, but this is a recording: leave watch out")
    return container
