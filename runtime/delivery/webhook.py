"""A webhook, signed as Standard Webhooks specifies, so that its libraries can verify it."""

import base64
import binascii
import hmac
import time
import urllib.error
import urllib.request
from http.client import HTTPException
from typing import Any
from urllib.parse import urlsplit

from turnchart.machines.errors import InvalidSetting
from turnchart.runtime.delivery.outbox import Delivery, Undeliverable
from turnchart.runtime.delivery.wire import SinkFailed, line_of

_FINAL = (410, 422)
"""The receiver's ways of saying that this delivery will never do. Any other status may be a passing fault."""
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_arguments: Any, **_keywords: Any) -> None:
        return None


class Webhook:
    """POSTs the JSON of each delivery. Errors name the host alone, since a URL's path often holds a token."""

    def __init__(self, url: str, secret: str, *, timeout: float = 30) -> None:
        try:
            parts = urlsplit(url)
            sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
        except ValueError:
            sound = False
        if not sound or not url.isascii() or " " in url:
            raise InvalidSetting("a webhook's URL is http(s)://HOST[:PORT]/PATH, percent-encoded, with no user name")
        self.url, self.host, self.timeout, self._key = url, parts.netloc, timeout, _key_of(secret)
        direct = [urllib.request.ProxyHandler({})] if parts.hostname in _LOOPBACK else []
        self._opener = urllib.request.build_opener(_NoRedirects, *direct)

    def __call__(self, delivery: Delivery) -> None:
        body, stamp = line_of(delivery).rstrip(), str(int(time.time()))
        signature = hmac.digest(self._key, f"{delivery.id}.{stamp}.".encode() + body, "sha256")
        headers = {
            "content-type": "application/json",
            "user-agent": "turnchart",
            "webhook-id": delivery.id,
            "webhook-timestamp": stamp,
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        try:
            self._opener.open(urllib.request.Request(self.url, body, headers), timeout=self.timeout).close()
        except urllib.error.HTTPError as error:
            error.close()
            raise (Undeliverable if error.code in _FINAL else SinkFailed)(
                f"{self.host} answered {error.code}"
            ) from None
        except (OSError, HTTPException) as error:
            raise SinkFailed(f"{self.host}: {getattr(error, 'reason', error)}") from None


def _key_of(secret: str) -> bytes:
    encoded = secret.strip().removeprefix("whsec_")
    try:
        key = secret.encode() if encoded == secret.strip() else base64.b64decode(encoded + "==")
    except (binascii.Error, ValueError):
        raise InvalidSetting("a webhook secret that starts with whsec_ must go on in base64") from None
    if not key:
        raise InvalidSetting("the webhook secret is empty")
    return key
