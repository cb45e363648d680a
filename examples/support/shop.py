"""The refund desk's host: `python shop.py`. The customer and the model's tool calls are scripted."""

import tempfile
from pathlib import Path

from support import Support

from turnchart.runtime import Delivery, Runtime, Worker


def chat(runtime: Runtime, text: str, *calls: tuple[str, dict[str, str]]) -> None:
    print(f"cliente: {text}")
    turn = runtime.turn("ana", text=text)
    for tool, arguments in calls:
        if not (result := turn.call(tool, arguments)).accepted:
            print(f"         ({tool}: {result.reason})")
    for effect in turn.finish():
        if effect.type == "say":
            print(f" tienda: {effect.text}")
    turn.delivered()


def work(runtime: Runtime, delivery: Delivery) -> None:
    if delivery.channel == "task":
        # Call the shop's API here, with delivery.id as its idempotency key. Raising has it tried again.
        answer = {"order": delivery.effect.order}
        runtime.machine(delivery.machine, delivery.subject).send("refunded", answer, id=delivery.id)
    elif delivery.channel == "handoff":
        print(f" equipo: {delivery.subject} espera a una persona")
    else:
        print(f" tienda: {delivery.text}")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        Runtime.open(Path(folder, "shop.db"), timezone="Europe/Madrid", packs=(), machines=[Support]) as shop,
    ):
        shop.configure("ana", locale="es")
        chat(shop, "Quiero devolver un pedido", ("support_ask_refund", {}))
        # An eager model confirms its own question, and is refused.
        chat(shop, "Es el A-1234", ("support_identify", {"order": "A-1234"}), ("support_yes", {}))
        chat(shop, "Sí, adelante", ("support_yes", {}))
        Worker(shop.outbox, lambda delivery: work(shop, delivery)).run_once()
