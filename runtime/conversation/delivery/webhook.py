"""A webhook, signed as Standard Webhooks specifies, so that its libraries can verify it."""

import base64
import binascii
import urllib.error
import urllib.request
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from typing import Any
from urllib.parse import urlsplit

import standardwebhooks

from turnchart.machines.errors import InvalidSetting
from turnchart.runtime.conversation.delivery.outbox import Delivery, Undeliverable
from turnchart.runtime.conversation.delivery.wire import SinkFailed, line_of

_FINAL = (410, 422)
"""The receiver's ways of saying that this delivery will never do. Any other status may be a passing fault."""
_LONGEST_WAIT = timedelta(days=1)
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
        self.url, self.host, self.timeout = url, parts.netloc, timeout
        self._signer = standardwebhooks.Webhook(_key_of(secret))
        direct = [urllib.request.ProxyHandler({})] if parts.hostname in _LOOPBACK else []
        self._opener = urllib.request.build_opener(_NoRedirects, *direct)

    def __call__(self, delivery: Delivery) -> None:
        body, now = line_of(delivery).rstrip(), datetime.now(UTC)
        headers = {
            "content-type": "application/json",
            "user-agent": "turnchart",
            "webhook-id": delivery.id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(delivery.id, now, body.decode()),
        }
        try:
            self._opener.open(urllib.request.Request(self.url, body, headers), timeout=self.timeout).close()
        except urllib.error.HTTPError as error:
            error.close()
            if error.code in _FINAL:
                raise Undeliverable(f"{self.host} answered {error.code}") from None
            wait = _wait(error.headers.get("retry-after", "").strip())
            raise SinkFailed(f"{self.host} answered {error.code}", retry_after=wait) from None
        except (OSError, HTTPException) as error:
            raise SinkFailed(f"{self.host}: {getattr(error, 'reason', error)}") from None


def _wait(retry_after: str) -> timedelta | None:
    """The header holds seconds or a date. One that cannot be read is no reason to stop trying."""
    try:
        if retry_after.isdecimal():
            return timedelta(seconds=min(int(retry_after), _LONGEST_WAIT.total_seconds()))
        until = parsedate_to_datetime(retry_after)
        return min(until.replace(tzinfo=until.tzinfo or UTC) - datetime.now(UTC), _LONGEST_WAIT)
    except (ValueError, OverflowError):
        return None


def _key_of(secret: str) -> bytes:
    """Only a secret that starts with whsec_ is base64. Any other is its own bytes, as receivers already have it."""
    encoded = secret.strip().removeprefix("whsec_")
    try:
        key = secret.encode() if encoded == secret.strip() else base64.b64decode(encoded + "==")
    except (binascii.Error, ValueError):
        raise InvalidSetting("a webhook secret that starts with whsec_ must go on in base64") from None
    if not key:
        raise InvalidSetting("the webhook secret is empty")
    return key
