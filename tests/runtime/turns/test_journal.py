import pytest

from turnchart.runtime import Runtime
from turnchart.runtime.conversation.journal import Journal


@pytest.mark.parametrize("first", [1, 2, 5, 6, 21, 22, 61, 62, 70])
def test_a_turn_sees_all_since_its_message_and_the_sixty_entries_before(first):
    with Runtime.open(":memory:", timezone="UTC") as runtime:
        for _ in range(70):
            runtime.configure("mei", locale="zh")
        with runtime.view("mei") as view:
            journal = Journal.read(view, "turn/x/", first)
            assert [each.seq for each in journal.since] == list(range(first, 71))
            assert [each.seq for each in journal.earlier(view)] == list(range(first - 1, 0, -1))[:60]
