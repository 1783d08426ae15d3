"""What passes between Scout and the browser function."""

import base64
import zlib
from dataclasses import replace
from typing import Literal, Self

from pydantic import BaseModel, Field, TypeAdapter

from scout_shared.deadline import CALL_SECONDS
from scout_shared.errors import ErrorCode, ScoutError
from scout_shared.net.messages import MEGABYTE
from scout_shared.read.browser.renderer import Rendered

MAX_PACKED_CHARS = 5_900_000  # Lambda carries a reply of 6 MB

_MAX_UNPACKED_BYTES = 100 * MEGABYTE
_RENDERED = TypeAdapter(Rendered)


class Order(BaseModel):
    """A page to render, with those of the caller's settings that govern it. No key is among them."""

    version: Literal[1] = 1
    url: str
    seconds: float = Field(CALL_SECONDS, ge=0)
    proxy: str | None = Field(None, repr=False)
    user_agent: str | None = None
    allow_domains: tuple[str, ...] = ()
    deny_domains: tuple[str, ...] = ()


class Failure(BaseModel):
    code: ErrorCode
    message: str
    retryable: bool


class Reply(BaseModel):
    version: Literal[1] = 1
    result: str | Failure  # a string is a Rendered as JSON, deflated and in base64

    @classmethod
    def of_page(cls, rendered: Rendered) -> Self:
        """Without the payloads if that is what makes it fit. Raises `too_large`."""
        for offer in (rendered, replace(rendered, payloads=())):
            packed = base64.b64encode(zlib.compress(_RENDERED.dump_json(offer))).decode()
            if len(packed) <= MAX_PACKED_CHARS:
                return cls(result=packed)
        raise ScoutError("too_large", "The rendered page exceeds Lambda's 6 MB even compressed. Try render=never.")

    @classmethod
    def of_error(cls, error: ScoutError) -> Self:
        return cls(result=Failure(code=error.code, message=error.message, retryable=error.retryable))

    def page(self) -> Rendered:
        """Raises the function's own error, or ValueError if the reply is damaged."""
        if isinstance(self.result, Failure):
            raise ScoutError(self.result.code, self.result.message, retryable=self.result.retryable)
        try:
            unpacked = zlib.decompressobj().decompress(base64.b64decode(self.result), _MAX_UNPACKED_BYTES)
        except zlib.error as error:
            raise ValueError(error) from None
        return _RENDERED.validate_json(unpacked)
