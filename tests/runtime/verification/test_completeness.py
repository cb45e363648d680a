"""Walks that merge nothing find nothing that a complete search missed."""

from datetime import timedelta
from importlib import import_module
from random import Random

import pytest
from variant_charts import ROOT

from turnchart.runtime.engine.engine import Engine
from turnchart.runtime.engine.registry import Registry
from turnchart.runtime.engine.settings import Settings
from turnchart.runtime.testing.judging.checklist import Checklist
from turnchart.runtime.testing.verification.plans import plans_for
from turnchart.runtime.testing.verification.runs import Move, Run
from turnchart.runtime.testing.verification.search import Explorer


def sights(run):
    for step in (step for outcome in run.outcomes for step in outcome.steps):
        # A search does not send what has no transition.
        if step.guards or not step.refusal:
            labels, taste = tuple(each.label for each in step.effects), getattr(step.instance.data, "taste", None)
            yield type(step.event), step.refusal, step.instance.states, labels, taste


def missed_by_the_search(engine, chart, name, longest_wait):
    (plan,) = (each for each in plans_for(engine.registry[chart], engine) if each.search.name == name)
    checklist, searched, walked, random = Checklist(engine.registry), set(), set(), Random(1)
    explorer = Explorer(plan, engine, lambda run, _breaches: searched.update(sights(run)))
    assert explorer.explore(20_000).complete
    for _ in range(40):
        run = Run.begin(engine, checklist, plan.start)
        for move in plan.setup:
            run.play(move)
        for _ in range(25):
            wait = timedelta(minutes=random.choice([0, random.randint(1, longest_wait)]))
            assert not run.play(Move(run.now + wait))
            walked.update(sights(run))
            if move := random.choice([None, *explorer.events(run)]):
                assert not run.play(move)
                walked.update(sights(run))
    assert len(walked) > len(searched) / 2
    return walked - searched


def kitchen(monkeypatch, rice, fish):
    monkeypatch.syspath_prepend(ROOT / "tests" / "data" / "charts")
    module = import_module("kitchen")
    monkeypatch.setattr(module, "RICE", rice)
    monkeypatch.setattr(module, "FISH", fish)
    return Engine(Registry([module.Kitchen], packs=[]), Settings())


@pytest.mark.parametrize("seed", range(6))
def test_on_two_clocks_with_bounds_chosen_at_random(monkeypatch, seed):
    random = Random(seed)
    rice, fish = (sorted(random.sample(range(5, 60, 5), 2)) for _ in range(2))
    assert not missed_by_the_search(kitchen(monkeypatch, rice, fish), "kitchen", "cooking", 30)


def test_jumping_from_bound_to_bound_alone_would_miss_something(monkeypatch):
    # Both are done only if the fish goes in 18 to 30 minutes after the rice, and the rice has no bound between those.
    engine = kitchen(monkeypatch, (30, 40), (10, 12))
    assert not missed_by_the_search(engine, "kitchen", "cooking", 15)
    monkeypatch.setattr(Explorer, "_probe", lambda *_: None)
    assert missed_by_the_search(engine, "kitchen", "cooking", 15)


@pytest.mark.parametrize(("chart", "name"), [("checkin", "nights and pauses"), ("negotiation", "questions")])
def test_on_a_built_in_chart(chart, name):
    assert not missed_by_the_search(Engine(Registry(), Settings()), chart, name, 1500)
