"""Getting proactive messages to the user. See docs/delivery.md."""

from turnchart.runtime.conversation.delivery.outbox import Delivery, NoSuchDelivery, Outbox, Retries, Undeliverable

__all__ = ["Delivery", "NoSuchDelivery", "Outbox", "Retries", "Undeliverable"]
