"""What the refund desk must never do. `turnchart verify` finds this file by its name."""

from turnchart.machines.core.properties import Properties, Search, Seen, Send, always

ORDERS = ("A-1234", "B-5678")


class SupportProperties(Properties):
    machine = "support"
    searches = (
        Search(
            "a refund",
            [
                *("ask_refund", "say_delivered", "yes", "cancel", "want_person", "closed"),
                *(Send("identify", {"order": order}) for order in (*ORDERS, "ni idea")),
                *(Send(answer, {"order": ORDERS[0]}) for answer in ("refunded", "refund_failed")),
            ],
            calendar=None,
        ),
    )

    asked: str | None = None
    """The order that the last question named."""
    arrived: bool = False

    @always("S2", "only an order that the customer has seen and confirmed is refunded", on="refund")
    def needs_consent(self, seen: Seen) -> bool:
        return seen.name == "yes" and self.arrived and seen.effects[0].order == self.asked

    @always("S3", "a refund is never kept from the customer", on=["refunded", "!refunded"])
    def always_tells(self, seen: Seen) -> bool:
        return "say:done" in seen.labels

    @always("S3", "a slow shop fetches a person", on="slow")
    def never_left_waiting(self, seen: Seen) -> bool:
        return "handoff:human" in seen.labels

    def learn(self, seen: Seen) -> None:
        if "say:confirm" in seen.labels:
            self.asked, self.arrived = seen.says[0].order, False
        elif seen.name == "say_delivered":
            self.arrived = True
