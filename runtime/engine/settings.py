"""What a decision depends on besides the subject: the default zone and the policy. The log names them."""

import hashlib
import json
from functools import cached_property
from typing import Any

import attrs

from turnchart.machines.core.base_policy import BasePolicy, PacksPolicy
from turnchart.machines.core.times import zone_named
from turnchart.machines.errors import InvalidSetting


@attrs.frozen
class Settings:
    timezone: str = "UTC"
    policy: PacksPolicy = attrs.Factory(BasePolicy)

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.timezone, str):
            raise InvalidSetting(f"a time zone is an IANA name such as Asia/Shanghai, not {self.timezone!r}")
        zone_named(self.timezone)

    @cached_property
    def id(self) -> str:
        return hashlib.sha256(json.dumps(self.to_dict(), sort_keys=True).encode()).hexdigest()[:12]

    def to_dict(self) -> dict[str, Any]:
        return {"timezone": self.timezone, "policy": self.policy.to_dict()}
